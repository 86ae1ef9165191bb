// The insides of the matrix-free Mat.
#pragma once

#include <curlew/matrix.h>

#include "parallel/distributed.h"

typedef struct {
  Distributed forward, transpose;  // the latter only of a transfer
  PetscObjectState state;          // of the Mat when it was made
} ShellMatrix;

// NULL for a Mat that is not one of ours, or that has been shifted or scaled since.
PetscErrorCode GetShellMatrix(Mat mat, ShellMatrix **matrix);

// Refuses a vector whose memory the backend's kernels cannot use.
PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory);
