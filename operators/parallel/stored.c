#include "parallel/stored.h"

static PetscErrorCode Distribute(Sparse *handle, Distributed *distributed) {
  Sparse sparse = *handle;
  const PetscInt rows = sparse->rows->n, owned = sparse->columns->n, size = sparse->local.csr.columns;

  PetscFunctionBeginUser;
  *handle = NULL;
  PetscCall(PetscObjectReference((PetscObject)sparse->halo));
  PetscCall(PetscNew(distributed));
  **distributed =
      (struct Distributed){.backend = sparse->backend,
                           .sparse = sparse,
                           .in = {.halo = sparse->halo, .owned = owned, .ghosts = size - owned, .size = size},
                           .out = {.owned = rows, .size = rows}};
  PetscCall(TransportGet(sparse->backend, SparseComm(sparse), &(*distributed)->transport));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateStored(Sparse *sparse, Mat *mat) {
  Distributed distributed;

  PetscFunctionBeginUser;
  PetscCall(Distribute(sparse, &distributed));
  PetscCall(CreateShell(distributed, NULL, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateStoredTransfer(Sparse *sparse, Mat *mat) {
  Distributed there, back;
  Sparse transpose;

  PetscFunctionBeginUser;
  PetscCall(SparseTranspose(*sparse, &transpose));
  PetscCall(Distribute(sparse, &there));
  PetscCall(Distribute(&transpose, &back));
  PetscCall(CreateShell(there, back, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetStored(Mat mat, Sparse *sparse, Sparse *transpose) {
  Distributed distributed;

  PetscFunctionBeginUser;
  PetscCall(GetDistributed(mat, &distributed));
  *sparse = distributed ? distributed->sparse : NULL;
  if (transpose) *transpose = distributed && distributed->transpose ? distributed->transpose->sparse : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateCopy(CurlewBackend backend, Mat aij, Mat *mat) {
  PetscBool square;
  Sparse sparse;

  PetscFunctionBeginUser;
  PetscCall(MatHasCongruentLayouts(aij, &square));
  PetscCheck(square, PetscObjectComm((PetscObject)aij), PETSC_ERR_ARG_SIZ, "The matrix must be square on every rank");
  PetscCall(SparseCreateFromMat(backend, aij, &sparse));
  PetscCall(CreateStored(&sparse, mat));
  PetscCall(MatPropagateSymmetryOptions(aij, *mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateTransferCopy(CurlewBackend backend, Mat aij, Mat *mat) {
  Sparse sparse;

  PetscFunctionBeginUser;
  PetscCall(SparseCreateFromMat(backend, aij, &sparse));
  PetscCall(CreateStoredTransfer(&sparse, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateGalerkin(Mat matrix, Mat prolongation, Mat *product) {
  Sparse fine, up, down, coarse;

  PetscFunctionBeginUser;
  PetscCall(GetStored(matrix, &fine, NULL));
  PetscCall(GetStored(prolongation, &up, &down));
  if (fine && down) {
    PetscCall(SparseGalerkin(down, fine, up, &coarse));
    PetscCall(CreateStored(&coarse, product));
  } else {
    PetscCall(MatPtAP(matrix, prolongation, MAT_INITIAL_MATRIX, PETSC_DETERMINE, product));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
