// Coarser spaces for a box of any size and cell shape: those of hexes or quads on a subset of its lattice's lines.
// They live on the lattice's indices and know no geometry, which the Galerkin products bring.
#pragma once

#include <curlew/backend.h>
#include <curlew/element.h>

#include "mesh/sources/lattice.h"

// Line i along an axis is the lattice's line i * stride, except that the last is the lattice's last. The ranks own
// bricks of the unknowns, cut where the box's cells were, so that transfers stay on their ranks. A small grid is left
// to a few of them.
typedef struct {
  CurlewBackend backend;  // of the matrices
  MPI_Comm comm;
  int dim, components;
  PetscInt cubes[3], strides[3];
  const LatticeCut *cuts;
  bool fixed[3][2];  // by axis and side
} Grid;

// Doubles the stride along the axes that are finest. Gives false if none has enough cells.
bool GridCoarsen(Grid *grid);

static inline PetscInt GridCountCells(const Grid *grid, int axis) {
  return grid->cubes[axis] / grid->strides[axis];
}

// A kind of unknown: edges along the axis 0, 1 or 2, or vertices.
enum { VERTICES = 3 };

// The free unknowns of one kind, x fastest.
typedef struct {
  PetscInt first[3], counts[3], size;
} Brick;

// The unknowns whose lines lie in a range along each axis, kind after kind, and the ranks that own them.
typedef struct {
  PetscInt low[3], high[3];
  Brick bricks[VERTICES + 1];
  PetscInt first_row, rows;
  int first_rank, ranks;
  const LatticeCut *cut;
} Part;

typedef struct {
  const Grid *grid;
  CurlewFamily family;
  Part whole, own;
} Numbering;

// An unknown by the lines through its vertex, or through its edge's start.
typedef struct {
  int kind, component;
  PetscInt lines[3];
} Unknown;

PetscErrorCode GridNumber(const Grid *grid, CurlewFamily family, Numbering *numbering);
// Its row in the whole matrix; -1 if it is fixed or outside.
PetscInt GridNumberOf(const Numbering *numbering, const Unknown *unknown);
// Of this rank's row number `index`.
Unknown GridUnknownOf(const Numbering *numbering, PetscInt index);
