// Where cells come from.
#pragma once

#include "mesh/topology/topology.h"

typedef struct {
  // Fills a list that has only its prefix, without communicating.
  PetscErrorCode (*list_cells)(MPI_Comm comm, const void *context, CellList *list);
  const void *context;
  bool parallel;     // every rank lists its part, known to be sound; otherwise rank 0 lists all, which are checked
  const char *name;  // starts any message; may be NULL
} Source;

// Collective. Any rank's error in listing the cells is raised on all, as bad input unless memory ran out.
PetscErrorCode MeshCreateFromSource(MPI_Comm comm, const char prefix[], Source source, Mesh *mesh);

// Refuses a mesh with no cells, with flat or tangled ones, or whose vertex ids do not make it a manifold. If the list
// is the whole mesh, and not one rank's share, its pieces are checked too. Tags the edges of a periodic one where it
// needs that. The list keeps the curves and the topology that this finds.
PetscErrorCode CellListCheck(CellList *list, bool whole);
// Refuses pieces that overlap, or that touch without sharing nodes unless both faces are in surfaces.
PetscErrorCode CheckPieces(const CellList *list, const int8_t handedness[]);
PetscErrorCode RefuseOverlap(const CellList *list, PetscInt cell, PetscInt other);
// If it tags edges, it makes the topology again.
PetscErrorCode CheckPeriodic(CellList *list);

PetscErrorCode CellListReadWithPlex(const char path[], CellList *list);
// Collective. Leaves the mesh NULL for rank 0 to read, or to refuse: if it is periodic, or not HDF5 that loads.
PetscErrorCode MeshTryParallelHdf5(MPI_Comm comm, const char prefix[], const char path[], Mesh *mesh);
