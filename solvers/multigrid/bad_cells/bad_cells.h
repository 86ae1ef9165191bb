// The cells that the diagonal cannot smooth, because some of a cell's functions are far stiffer than others: those that
// are stretched, and those that a jump cuts through.
#pragma once

#include "forms/form.h"
#include "mesh/cell_sizes.h"

// A bad cell ties some of its vertices together: the ends of its short edges, or all if those do not explain why it is
// bad. Tied vertices make up a cluster, such as a line across a film.
typedef struct {
  int32_t cell;        // within its block
  uint16_t tied;       // a bit for each edge
  uint8_t in_simplex;  // a bit for each vertex whose cluster has one in a bad simplex
  PetscInt64 clusters[CURLEW_MAX_VERTICES];
} BadCell;

typedef struct {
  PetscInt64 total;    // on all ranks; without any the rest is NULL
  PetscCount *starts;  // by block
  BadCell *cells;
  bool singular;  // the form is
} BadCells;

// Collective. It then takes the bad cells out of the mean stretch in `sizes`.
PetscErrorCode BadCellsCreate(Form form, CellSizes *sizes, BadCells *bad);
PetscErrorCode BadCellsDestroy(BadCells *bad);
