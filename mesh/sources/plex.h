// From a DMPlex to a list of cells, whether it is the caller's or was read from a file, on one rank or on all.
#pragma once

#include <petscdmplex.h>

#include "mesh/sources/source.h"

// What a rank must know of the whole mesh to list its own cells alone.
typedef struct {
  DM dm;
  bool callers;  // the DM keeps its partition, and its labels of any name are groups
  PetscInt dim;
  PetscReal lower[3], upper[3];
  // By shape: this rank's cells, without those of an overlap; the cells of all ranks; the id of this rank's first.
  PetscInt64 counts[CURLEW_NUM_SHAPES], totals[CURLEW_NUM_SHAPES], first_ids[CURLEW_NUM_SHAPES];
  PetscInt *points[CURLEW_NUM_SHAPES];  // of those cells, in the order of their ids
  PetscInt *places;                     // by the point of a cell: its number in the list, or -1
  IS vertices;                          // their numbers in the whole mesh
} PlexOutline;

// Both are collective.
PetscErrorCode PlexOutlineCreate(DM dm, PlexOutline *outline);
PetscErrorCode MeshCreateFromOutline(MPI_Comm comm, const char prefix[], const char name[], const PlexOutline *outline,
                                     Mesh *mesh);
PetscErrorCode PlexOutlineDestroy(PlexOutline *outline);

// The list gets a set for each shape whose total is not 0.
PetscErrorCode PlexListCells(const PlexOutline *outline, CellList *list);
