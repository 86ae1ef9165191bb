#include "forms/matrix.h"

#include <math.h>

#include "forms/null_space.h"
#include "operators/parallel/stored.h"
#include "operators/runtime/phases.h"
#include "operators/runtime/vectors.h"

static const char form_key[] = "CurlewForm";

FormShape FormGetShape(Form form) {
  Space space = form->space;
  CurlewBackend backend = form->discretization->backend;

  return (FormShape){.family = space->family,
                     .degree = space->degree,
                     .components = space->components,
                     .order = form->discretization->order,
                     .tensor = space->mesh->tensor,
                     .stiffness = form->traits.stiffness,
                     .on_gpu = OnGpu(backend),
                     .deterministic = backend->deterministic};
}

// At degree 1 an unknown lies in up to 24 cells, each with geometry to read and several points to visit, so a stored
// row is cheaper. A GPU still wins without one on edge elements, and on hexes with eight points. Its sparse product
// does not promise to repeat bit for bit.
bool FormShapePrefersEntries(FormShape shape) {
  const bool faster = shape.order > 2 || !shape.tensor,
             on_vertices = CurlewFamilyGetInfo(shape.family)->entity_dim == 0;

  return faster && shape.degree == 1 && shape.components == 1 && shape.stiffness && (on_vertices || !shape.on_gpu) &&
         !shape.deterministic;
}

// The rounding of stored entries acts as a source on floating conductors, and can outweigh a tiny beta.
static bool EntriesAreAccurate(Form form) {
  const double most_contrast = 1e8, least_beta = 1e-4;
  const double beta = form->traits.beta.least_positive * PetscSqr(MeshGetDiameter(form->space->mesh));

  return FormFindContrast(form) <= most_contrast &&
         (!form->traits.reaction || beta >= least_beta * form->traits.alpha.most);
}

PetscErrorCode FormCreateMatrixFree(Form form, Mat *matrix) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &op));
  PetscCall(CurlewMatCreate(op, form->space->halo, matrix));
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, form->traits.symmetric));
  for (const FormTerm *term = form->terms; term < form->terms + form->num_terms; term++)
    for (int i = 0; i < term->count; i++)
      if (term->bindings[i].field) PetscCall(FieldKeepFor(term->bindings[i].field, (PetscObject)*matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormGetEntries(Form form, Sparse *entries) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  *entries = NULL;
  if (form->matrix) PetscCall(GetStored(form->matrix, entries, NULL));
  if (*entries) {
    (*entries)->references++;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(FormGetOperator(form, &op));
  CallPhase("assembling", OperatorAssemble(op, form->space->halo, entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateStoredMatrix(Form form, Mat *matrix) {
  CurlewOperator op;
  Sparse entries;

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &op));
  PetscCall(OperatorRequest(op, FOR_ENTRIES | FOR_PRODUCTS));  // residuals are found without the entries
  PetscCall(FormGetEntries(form, &entries));
  PetscCall(CreateStored(&entries, matrix));
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormCreateAssembled(Form form, CurlewMemory memory, Mat *matrix) {
  Sparse entries;

  PetscFunctionBeginUser;
  PetscCall(FormGetEntries(form, &entries));
  PetscCall(SparseCreateMat(entries, AijTypeIn(entries->backend, memory), matrix));
  PetscCall(SparseDestroy(&entries));
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Nothing is known of a caller's physics, so compare x . A y with y . A x for random x and y.
static PetscErrorCode FindSymmetry(Form form, bool *symmetric) {
  Mat matrix = form->matrix;
  double products[2], gross;
  Vec vectors[2], product;

  PetscFunctionBeginUser;
  PetscCall(CurlewVecCreate(form->discretization->backend, form->space->mesh->comm, form->space->owned, &product));
  for (int i = 0; i < 2; i++) PetscCall(VecDuplicate(product, &vectors[i]));
  for (int i = 0; i < 2; i++) PetscCall(VectorFillWithNoise(vectors[i], i));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatMult(matrix, vectors[i], product));
    PetscCall(VecDot(vectors[1 - i], product, &products[i]));
  }
  PetscCall(VecNorm(product, NORM_2, &gross));
  *symmetric = !(fabs(products[0] - products[1]) > 1e-10 * gross);
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, *symmetric));
  PetscCall(VecDestroy(&product));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFormGetMatrix(Form form, Mat *matrix) {
  PetscFunctionBeginUser;
  if (!form->matrix) {
    PetscCheck(form->num_terms, form->space->mesh->comm, PETSC_ERR_ORDER, "The form has no terms");
    form->traits.symmetric = true;
    const bool stored = FormShapePrefersEntries(FormGetShape(form)) && EntriesAreAccurate(form);
    PetscCall(stored ? CreateStoredMatrix(form, &form->matrix) : FormCreateMatrixFree(form, &form->matrix));
    PetscCall(PetscObjectContainerCompose((PetscObject)form->matrix, form_key, form, NULL));
    if (form->traits.custom) PetscCall(FindSymmetry(form, &form->traits.symmetric));
    PetscCall(FormFindNullSpace(form));
  }
  if (matrix) *matrix = form->matrix;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFormAssemble(Form form, Mat *matrix) {
  PetscFunctionBeginUser;
  PetscCall(CurlewFormGetMatrix(form, matrix));
  PetscCall(FormCreateAssembled(form, CURLEW_DEVICE, matrix));
  PetscCall(MatSetBlockSize(*matrix, form->space->components));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormOfMatrix(Mat matrix, Form *form) {
  return PetscObjectContainerQuery((PetscObject)matrix, form_key, form);
}

PetscErrorCode FormReleaseMatrix(Form form) {
  PetscFunctionBeginUser;
  if (form->matrix) PetscCall(PetscObjectCompose((PetscObject)form->matrix, form_key, NULL));
  PetscCall(MatDestroy(&form->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}
