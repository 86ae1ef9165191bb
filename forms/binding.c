#include "forms/binding.h"

#include "fused/operator.h"

static CurlewField BindBlock(const Binding *binding, Discretization discretization, int b) {
  CurlewField bound = {.name = binding->name, .evaluation = binding->evaluation};
  if (binding->field) {
    const FieldBlock *stored = &binding->field->blocks[b];
    if (!stored->basis) bound.evaluation = CURLEW_VALUE;
    bound.restriction = stored->restriction;
    bound.basis = stored->basis;
    bound.passive = stored->values;
  } else {
    bound.basis = discretization->blocks[b].basis;
    if (binding->evaluation != CURLEW_POSITION) bound.restriction = discretization->blocks[b].restriction;
  }
  return bound;
}

PetscErrorCode BindOperator(Discretization discretization, CurlewQFunction qfunction, int count,
                            const Binding bindings[], CurlewOperator *op) {
  const PetscCount size = discretization->space->local_size;
  CurlewOperator *terms;

  PetscFunctionBeginUser;
  PetscCheck(count <= MAX_BINDINGS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Too many bindings");
  PetscCall(PetscMalloc1(discretization->num_blocks, &terms));
  for (int b = 0; b < discretization->num_blocks; b++) {
    CurlewField fields[MAX_BINDINGS];
    for (int i = 0; i < count; i++) fields[i] = BindBlock(&bindings[i], discretization, b);
    PetscCall(CurlewOperatorCreate(qfunction, discretization->blocks[b].geometry, count, fields, &terms[b]));
  }
  PetscCall(CurlewOperatorCreateSum(discretization->backend, size, size, discretization->num_blocks, terms, op));
  for (int b = 0; b < discretization->num_blocks; b++) PetscCall(CurlewOperatorDestroy(&terms[b]));
  PetscCall(PetscFree(terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(CurlewOperator op, bool adds, Vec x, Vec y) {
  const double *input = NULL;
  double *output = NULL;

  PetscFunctionBeginUser;
  if (x) PetscCall(VecGetArrayReadAndMemType(x, &input, NULL));
  if (y) PetscCall(VecGetArrayAndMemType(y, &output, NULL));
  PetscCall(adds ? CurlewOperatorApplyAdd(op, input, output) : CurlewOperatorApply(op, input, output));
  if (y) PetscCall(VecRestoreArrayAndMemType(y, &output));
  if (x) PetscCall(VecRestoreArrayReadAndMemType(x, &input));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ApplyToLocalVectors(CurlewOperator op, Vec x, Vec y) {
  return Apply(op, false, x, y);
}

PetscErrorCode AddToLocalVector(CurlewOperator op, Vec x, Vec y) {
  return Apply(op, true, x, y);
}

PetscErrorCode RequestLocalProducts(CurlewOperator op) {
  return OperatorRequest(op, FOR_PRODUCTS);
}

PetscErrorCode ShareLocalProducts(CurlewOperator op, MPI_Comm comm) {
  return OperatorShareKernels(op, FOR_PRODUCTS, comm);
}
