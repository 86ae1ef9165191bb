// A Galerkin product on a grid from products with vectors alone, so that the finer matrix need not be stored.
#pragma once

#include <petscmat.h>

#include "solvers/multigrid/coarse/grid.h"

// The prolongation is from the grid's space of this family. The product is a MATAIJ.
PetscErrorCode ProbeGalerkinProduct(const Grid *grid, CurlewFamily family, Mat matrix, Mat prolongation, Mat *product);
