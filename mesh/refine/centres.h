// The ids of the vertices that refinement puts at the centres of a mesh's entities.
#pragma once

#include "mesh/mesh.h"

// Each cell offers one for each of its own, above all that are in use, and the lowest offer holds. That depends neither
// on the partition nor on the entity's vertices. A centre that is a hanging vertex already keeps its id.
typedef struct {
  PetscInt64 first, *by_entity;  // the array is from PetscMalloc
} Centres;

// Collective.
PetscErrorCode CentresCreate(Mesh mesh, Centres *centres);
// Those of a cell's own entities, and then of its inside.
void CentresOfCell(const Centres *centres, const CellBlock *block, PetscInt cell,
                   PetscInt64 ids[CURLEW_MAX_ENTITIES + 1]);
