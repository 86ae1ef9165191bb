// Coarser spaces for a box of any size and cell shape: those of hexes or quads on a subset of its lattice's lines.
// They live on the lattice's indices and know no geometry, which the Galerkin products bring.
#pragma once

#include "miniapp/multigrid/coarse/skeleton.h"

// Line i along an axis is the lattice's line i * stride, except that the last is the lattice's last. Unknowns are
// numbered x fastest, edges direction by direction, and are dealt evenly to the ranks.
typedef struct {
  MPI_Comm comm;
  int dim, components;
  PetscInt cubes[3], strides[3];
  bool fixed[3][2];  // by axis and side
} Grid;

// Doubles the stride along the axes that are finest. Gives false if none has enough cells.
bool GridCoarsen(Grid *grid);

// To the unknowns of `skeleton`, which is on the box itself, or if that is NULL to those of `fine`.
PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Mat like, Mat *prolongation);
PetscErrorCode GridCreateGradient(const Grid *grid, Mat like, Mat *gradient);
