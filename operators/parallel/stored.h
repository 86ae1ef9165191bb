// Matrices that store their entries in the backend's memory, as our kind of Mat.
#pragma once

#include "parallel/matrix.h"

// The matrix of CurlewMatCreate.
PetscErrorCode OperatorAssemble(CurlewOperator op, PetscSF halo, Sparse *sparse);

// Each takes over the entries. The first matrix is square, and the second also stores its transpose.
PetscErrorCode CreateStored(Sparse *sparse, Mat *mat);
PetscErrorCode CreateStoredTransfer(Sparse *sparse, Mat *mat);
// Borrows them; NULL for any other Mat. `transpose` is only for a transfer, and may be NULL.
PetscErrorCode GetStored(Mat mat, Sparse *sparse, Sparse *transpose);

static inline MatType AijTypeIn(CurlewBackend backend, CurlewMemory memory) {
  return memory == CURLEW_DEVICE && OnGpu(backend) ? MATAIJCUSPARSE : MATAIJ;
}
