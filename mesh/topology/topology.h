// The vertices, edges and faces of a list of cells, each known by the ids of its vertices and any tags of its edges.
#pragma once

#include "mesh/topology/matcher.h"

// Gives the list its topology, unless it has one.
PetscErrorCode CellListMatch(CellList *list);

// The facets that have the wanted value, cell after cell, in an array from PetscMalloc.
PetscErrorCode FacetsSelect(int num_blocks, const CellBlock blocks[], const uint8_t by_entity[], uint8_t wanted,
                            Group *selected);
// Those with one use. Their blocks are the list's sets.
PetscErrorCode CellListFindBoundary(const CellList *list, const uint8_t uses[], Group *boundary);

// Steps through the facets of all cells: for (FacetWalk walk = FacetWalkStart(list); FacetWalkNext(&walk);).
typedef struct {
  const CellList *list;
  const CurlewReferenceCell *reference;
  int set, side;                 // the side counts among all the entities of the reference cell
  PetscInt cell, cell_in_set;    // the first in the list's numbering
  const int32_t *cell_entities;  // the facet is cell_entities[side]
} FacetWalk;

static inline FacetWalk FacetWalkStart(const CellList *list) {
  return (FacetWalk){.list = list};
}

FacetWalk FacetWalkAt(const CellList *list, Facet facet);
bool FacetWalkNextCell(FacetWalk *walk);

static inline bool FacetWalkNext(FacetWalk *walk) {
  return (walk->reference && ++walk->side < walk->reference->first[walk->reference->dim]) || FacetWalkNextCell(walk);
}

// The sorted ids of the vertices of one of a cell's entities, padded with -1.
typedef struct {
  PetscInt64 ids[4];
  uint64_t edges;  // in a tagged set, a hash of its edges' ends and tags
} EntityKey;

EntityKey EntityKeyCreate(int count, const PetscInt64 ids[]);
EntityKey EntityKeyOfCell(const CellSet *set, PetscInt cell, int entity);
// For qsort and bsearch, over any struct that starts with a key.
int EntityKeyCompare(const void *a, const void *b);

// An entity that other ranks have too.
typedef struct {
  PetscInt entity;
  PetscSFNode owner;
  PetscInt cell, neighbour;  // of a facet, its cells in the whole mesh; else -1 for the latter
} SharedEntity;

// Collective. Lists shared entities, and counts the other rank's cell in the `uses` of each shared facet. This rank's
// cells are numbered from `first_cell`. Owners depend only on which ranks have which cells.
PetscErrorCode TopologyShare(MPI_Comm comm, const CellList *list, PetscInt first_cell, PetscInt *count,
                             SharedEntity **shared);
// Moves the cells that touch a leaf of `owners` to the end of their sets.
PetscErrorCode TopologyPutHaloLast(PetscSF owners, CellList *list);
