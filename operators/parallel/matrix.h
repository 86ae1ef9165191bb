// The insides of the matrix-free Mat.
#pragma once

#include <curlew/matrix.h>

#include "parallel/distributed.h"
#include "runtime/vectors.h"

// NULL for a Mat that is not one of ours, or that has been shifted or scaled since.
PetscErrorCode GetDistributed(Mat mat, Distributed *distributed);
