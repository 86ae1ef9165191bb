// The prolongation at degree 1 across a local refinement.
#pragma once

#include "solvers/multigrid/coarse/skeleton.h"

// Like SkeletonCreateProlongation. Either mesh may have hanging nodes, and they are partitioned apart.
PetscErrorCode CreateProlongationFromOrigins(const Skeleton *coarse, const Skeleton *fine, Mat *prolongation);
