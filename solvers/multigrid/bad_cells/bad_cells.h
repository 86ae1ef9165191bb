// The cells that the diagonal cannot smooth, because some of a cell's functions are far stiffer than others: those that
// are stretched, and those that a jump cuts through.
#pragma once

#include "forms/form.h"
#include "mesh/cell_sizes.h"
#include "solvers/multigrid/bad_cells/stretch.h"

// Tied vertices make up a cluster, such as a line across a film.
typedef struct {
  PetscInt64 names[CURLEW_MAX_VERTICES];
  uint8_t oblique;  // a bit for each vertex whose cluster has one in an oblique cell
} Clusters;

// Where a cell hangs, the entities that it borrows go by its parent's vertices.
typedef struct {
  int32_t cell;  // within its block
  Ties ties;
  uint32_t borrowed;     // a bit for each entity
  Clusters clusters[2];  // by whether the entity is borrowed
} BadCell;

typedef struct {
  PetscInt64 total;    // on all ranks; without any the rest is NULL
  PetscCount *starts;  // by block
  BadCell *cells;
  bool singular;  // the form is
  bool needs_doubles;
} BadCells;

// Collective. Lists those whose patches pay, unless `wanted` says all or none. It lowers the typical stretch in `sizes`
// to what the patches leave.
PetscErrorCode BadCellsCreate(Form form, PetscBool3 wanted, CellSizes *sizes, BadCells *bad);
PetscErrorCode BadCellsDestroy(BadCells *bad);
