// From a local vector in the backend's memory to cells' own unknowns on the host, which gets no more than those.
#pragma once

#include "forms/discretization.h"

// Cells that are counted within a block.
typedef struct {
  PetscInt count;
  const int32_t *list;  // or NULL for a range
  PetscInt first;       // of the range
} CellChoice;

static inline PetscCount ChosenCell(CellChoice cells, PetscCount i) {
  return cells.list ? cells.list[i] : cells.first + i;
}

// Fills unknowns[cell][component][function].
PetscErrorCode GatherCells(Discretization discretization, int block, CellChoice cells, Vec local, double unknowns[]);
PetscErrorCode GatherBlock(Discretization discretization, int block, Vec local, double unknowns[]);
