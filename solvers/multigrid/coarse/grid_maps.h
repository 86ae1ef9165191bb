// The matrices between a grid's spaces, from them to finer ones, and on them.
#pragma once

#include "solvers/multigrid/coarse/grid.h"
#include "solvers/multigrid/coarse/skeleton.h"

static inline MatrixShape GridShape(const Grid *grid, PetscInt rows, PetscInt columns) {
  return (MatrixShape){grid->backend, grid->comm, rows, columns};
}

// To the unknowns of `skeleton`, which is on the box itself, or if that is NULL to those of `fine`.
PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Sparse *prolongation);
PetscErrorCode GridCreateGradient(const Grid *grid, Sparse *gradient);

// The prolongation is from the grid's space of this family. The matrix need not be stored; the product is.
PetscErrorCode ProbeGalerkinProduct(const Grid *grid, CurlewFamily family, Mat matrix, Mat prolongation, Mat *product);
