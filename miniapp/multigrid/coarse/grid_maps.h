// The matrices between a grid's spaces, and from them to finer ones.
#pragma once

#include "miniapp/multigrid/coarse/grid.h"
#include "miniapp/multigrid/coarse/skeleton.h"

// To the unknowns of `skeleton`, which is on the box itself, or if that is NULL to those of `fine`.
PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Mat *prolongation);
PetscErrorCode GridCreateGradient(const Grid *grid, Mat *gradient);
