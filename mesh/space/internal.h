// What the files of this folder share.
#pragma once

#include <curlew/unknowns.h>
#include <petscbt.h>

#include "mesh/space.h"
#include "operators/runtime/threads.h"

// Sets the counts, the starts and the halo, once the elements and entity_sizes are there.
PetscErrorCode SpaceNumberUnknowns(Space space);

// Collective, on the host. Gives all ranks that have a fixed unknown the greatest of their values for it.
PetscErrorCode SpaceShareFixed(Space space, double local[]);

// The unknowns inside each cell of a block, all components together.
static inline PetscInt SpaceInsideSize(Space space, int block) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(space->mesh->blocks[block].shape);
  return (PetscInt)CurlewElementGetUnknowns(space->elements[block], cell->first[cell->dim], NULL)->size *
         space->components;
}

// The ids of a cell's vertices, from a row of entities. A borrowed entity is oriented by those of CellBlock.entities,
// and any other by the cell's own.
static inline void GatherVertexIds(Mesh mesh, const CurlewReferenceCell *cell, const int32_t entities[],
                                   PetscInt64 ids[CURLEW_MAX_VERTICES]) {
  for (int v = 0; v < cell->vertices; v++) ids[v] = mesh->vertex_ids[entities[v]];
}

static inline double Dot(int size, const double a[], const double b[]) {
  double sum = 0;
  for (int i = 0; i < size; i++) sum += a[i] * b[i];
  return sum;
}

// Takes fixed reference points to each entity of one shape in a block, or to each cell's inside. It reads only the
// entity's own nodes, in the agreed frame, so that the points do not depend on the cell from which they are seen.
typedef struct {
  Mesh mesh;
  const CellBlock *block;
  int entity_dim, count;
  int size, cell_size;           // geometry nodes of an entity and of a cell
  int *nodes;                    // [entity][orientation][size]: the cell's node for each of the entity's
  double *values, *derivatives;  // the entity's geometry element at the points
} EntityMap;

PetscErrorCode EntityMapCreate(Mesh mesh, int block, CurlewShape shape, int count, const double points[],
                               EntityMap *map);
PetscErrorCode EntityMapDestroy(EntityMap *map);
// Fills points[count][dim] and, unless it is NULL, tangents[count][entity_dim][dim].
void EntityMapApply(const EntityMap *map, PetscInt cell, int entity, double points[], double tangents[]);
