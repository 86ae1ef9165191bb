// A distributed operator as a PETSc Mat.
#include "parallel/matrix.h"

#include <petsc/private/petscimpl.h>

static PetscErrorCode MultiplyVectors(Mat mat, PetscBool transpose, Vec x, Vec y) {
  Distributed distributed;
  PetscMemType x_memory, y_memory;
  const double *in;
  double *out;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &distributed));
  if (transpose) distributed = distributed->transpose;
  PetscCall(VecGetArrayReadAndMemType(x, &in, &x_memory));
  PetscCall(VecGetArrayWriteAndMemType(y, &out, &y_memory));
  PetscCall(CheckMemory(distributed->backend, distributed->in.owned, x_memory));
  PetscCall(CheckMemory(distributed->backend, distributed->out.owned, y_memory));
  PetscCall(DistributedMultiply(distributed, (Product){.x = in, .y = out}));
  PetscCall(VecRestoreArrayWriteAndMemType(y, &out));
  PetscCall(VecRestoreArrayReadAndMemType(x, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat mat, Vec x, Vec y) {
  return MultiplyVectors(mat, PETSC_FALSE, x, y);
}

static PetscErrorCode MultiplyTranspose(Mat mat, Vec x, Vec y) {
  return MultiplyVectors(mat, PETSC_TRUE, x, y);
}

static PetscErrorCode GetDiagonal(Mat mat, Vec diagonal) {
  Distributed distributed;
  PetscMemType memory;
  double *owned;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &distributed));
  PetscCall(VecGetArrayWriteAndMemType(diagonal, &owned, &memory));
  PetscCall(CheckMemory(distributed->backend, distributed->out.owned, memory));
  PetscCall(DistributedGetDiagonal(distributed, owned));
  PetscCall(VecRestoreArrayWriteAndMemType(diagonal, &owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateVectors(Mat mat, Vec *right, Vec *left) {
  Distributed distributed;
  PetscLayout rows, columns;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &distributed));
  PetscCall(MatGetLayouts(mat, &rows, &columns));
  if (right) PetscCall(VectorCreateWithLayout(distributed->backend, columns, right));
  if (left) PetscCall(VectorCreateWithLayout(distributed->backend, rows, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Mat mat) {
  Distributed distributed;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &distributed));
  if (distributed->transpose) PetscCall(DistributedDestroy(distributed->transpose));
  PetscCall(DistributedDestroy(distributed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateShell(Distributed forward, Distributed transpose, Mat *mat) {
  PetscFunctionBeginUser;
  forward->transpose = transpose;
  PetscCall(MatCreateShell(PetscObjectComm((PetscObject)forward->in.halo), forward->out.owned, forward->in.owned,
                           PETSC_DETERMINE, PETSC_DETERMINE, forward, mat));
  PetscCall(MatShellSetVecType(*mat, OnGpu(forward->backend) ? VECCUDA : VECSTANDARD));
  PetscCall(MatShellSetOperation(*mat, MATOP_MULT, (PetscErrorCodeFn *)Multiply));
  PetscCall(transpose ? MatShellSetOperation(*mat, MATOP_MULT_TRANSPOSE, (PetscErrorCodeFn *)MultiplyTranspose)
                      : MatShellSetOperation(*mat, MATOP_GET_DIAGONAL, (PetscErrorCodeFn *)GetDiagonal));
  PetscCall(MatShellSetOperation(*mat, MATOP_CREATE_VECS, (PetscErrorCodeFn *)CreateVectors));
  PetscCall(MatShellSetOperation(*mat, MATOP_DESTROY, (PetscErrorCodeFn *)Destroy));
  PetscCall(PetscObjectStateGet((PetscObject)*mat, &forward->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreate(CurlewOperator op, PetscSF halo, Mat *mat) {
  Distributed distributed;

  PetscFunctionBeginUser;
  PetscCheck(op->x_size == op->y_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The operator must be square");
  PetscCall(DistributedCreate(op, halo, halo, &distributed));
  PetscCall(DistributedFindPrivate(distributed));
  PetscCall(CreateShell(distributed, NULL, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateTransfer(CurlewOperator forward, CurlewOperator transpose, PetscSF from, PetscSF to,
                                       Mat *mat) {
  Distributed there, back;

  PetscFunctionBeginUser;
  PetscCall(DistributedCreate(forward, from, to, &there));
  PetscCall(DistributedCreate(transpose, to, from, &back));
  PetscCall(CreateShell(there, back, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetDistributed(Mat mat, Distributed *distributed) {
  PetscErrorCodeFn *multiply = NULL;
  PetscObjectState state;
  PetscBool shell;

  PetscFunctionBeginUser;
  *distributed = NULL;
  PetscCall(PetscObjectTypeCompare((PetscObject)mat, MATSHELL, &shell));
  if (shell) PetscCall(MatShellGetOperation(mat, MATOP_MULT, &multiply));
  if (multiply != (PetscErrorCodeFn *)Multiply) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatShellGetContext(mat, distributed));
  PetscCall(PetscObjectStateGet((PetscObject)mat, &state));
  if (state != (*distributed)->state) *distributed = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatRequestKernels(Mat mat, int uses) {
  Distributed distributed = NULL;

  PetscFunctionBeginUser;
  if (mat) PetscCall(GetDistributed(mat, &distributed));
  for (; distributed && distributed->op; distributed = distributed->transpose)
    PetscCall(OperatorRequest(distributed->op, uses));
  PetscFunctionReturn(PETSC_SUCCESS);
}
