// Among many conductors, the fields of least energy are smooth over the whole domain but vanish in each conductor. A
// smooth multiple of an axis cannot do both, and each conductor would cost iterations. A smooth multiple of the
// gradient of a harmonic coordinate can (as in Owhadi and Zhang, 2007): the axis less the gradient of the potential
// that minimises
//
//   (beta (axis - grad phi), axis - grad phi) + (kappa grad phi, grad phi),
//
// where kappa is the beta that matters as much as the curl term across the domain.
#include <math.h>

#include "solvers/multigrid/coarse/auxiliary/spaces.h"

static double LeastBetaThatMatters(Form form) {
  return form->traits.alpha.least / PetscSqr(MeshGetDiameter(form->space->mesh));
}

bool ConductorsBendFields(Form form) {
  const double contrast = 1e3;
  const FormTraits *traits = &form->traits;

  return traits->stiffness && traits->reaction &&
         traits->beta.most > contrast * fmax(traits->beta.least, LeastBetaThatMatters(form));
}

typedef struct {
  const Skeletons *skeletons;
  double kappa, diameter;
} EdgeWeights;

// An edge's share of (kappa u, u), as if its cells were cubes.
static void WriteWeight(const void *context, PetscInt index, Row *row) {
  const EdgeWeights *weights = context;
  const Skeleton *edges = &weights->skeletons->edges;
  const int dim = edges->space->mesh->dim;
  double square = 0;

  for (int d = 0; d < dim; d++)
    square += PetscSqr(2 * weights->skeletons->axes[(size_t)d * edges->space->owned + index]);
  RowAdd(row, edges->numbers[index], 4 * weights->kappa * (dim == 3 ? weights->diameter * sqrt(square) : 1));
}

static PetscErrorCode CreateSolver(Form form, const CurlewLevel *stage, const Skeletons *skeletons, KSP *ksp) {
  const EdgeWeights weights = {skeletons, LeastBetaThatMatters(form), MeshGetDiameter(form->space->mesh)};
  const PetscInt most_iterations = 20;
  Sparse mass, gradient, matrix;

  PetscFunctionBeginUser;
  PetscCall(GetStored(stage->gradient, &gradient, NULL));
  PetscCall(GetStored(stage->potentials.matrix, &matrix, NULL));
  matrix->references++;
  PetscCall(CreateMatrixFromRows(ShapeBetween(&skeletons->edges, &skeletons->edges), WriteWeight, &weights, &mass));
  PetscCall(AddProblem(mass, gradient, FIELD_SHIFT, &matrix));
  PetscCall(SparseDestroy(&mass));
  PetscCall(CreateClassicalSolver(&matrix, ksp));
  PetscCall(KSPSetTolerances(*ksp, 1e-8, 0, PETSC_UNLIMITED, most_iterations));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Bend(CurlewBackend backend, const CurlewLevel *stage, KSP ksp, size_t bytes, double axis[]) {
  Vec field, image, load, potential;
  double *array;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(stage->gradient, &load, &field));
  PetscCall(MatCreateVecs(stage->gradient, &potential, &image));
  PetscCall(VecGetArrayWriteAndMemType(field, &array, NULL));
  PetscCall(CurlewCopy(backend, array, axis, bytes));
  PetscCall(VecRestoreArrayWriteAndMemType(field, &array));
  PetscCall(MatMult(stage->smoother.matrix, field, image));
  PetscCall(MatMultTranspose(stage->gradient, image, load));
  PetscCall(KSPSolve(ksp, load, potential));
  PetscCall(MatMult(stage->gradient, potential, image));
  PetscCall(VecAXPY(field, -1, image));
  PetscCall(VecGetArrayAndMemType(field, &array, NULL));
  PetscCall(CurlewCopy(backend, axis, array, bytes));
  PetscCall(VecRestoreArrayAndMemType(field, &array));
  Vec *const vectors[] = {&field, &image, &load, &potential};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(VecDestroy(vectors[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BendAxes(Form form, const CurlewLevel *stage, Skeletons *skeletons) {
  const size_t owned = skeletons->edges.space->owned;
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(CreateSolver(form, stage, skeletons, &ksp));
  for (int d = 0; d < form->space->mesh->dim; d++)
    PetscCall(Bend(skeletons->edges.backend, stage, ksp, owned * sizeof(double), skeletons->axes + d * owned));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
