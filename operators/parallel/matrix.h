// The insides of the matrix-free Mat.
#pragma once

#include <curlew/matrix.h>

#include "parallel/distributed.h"
#include "runtime/vectors.h"

// Takes over both. Only a transfer has a transpose.
PetscErrorCode CreateShell(Distributed forward, Distributed transpose, Mat *mat);
// NULL for a Mat that is not one of ours, or that has been shifted or scaled since.
PetscErrorCode GetDistributed(Mat mat, Distributed *distributed);
// OperatorRequest for the matrix and its transpose. It does nothing unless they are matrix-free, or for NULL.
PetscErrorCode MatRequestKernels(Mat mat, int uses);
