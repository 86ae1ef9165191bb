// Regions and surfaces as messages name them.
#pragma once

#include "mesh/mesh.h"

typedef struct {
  char text[256];
} Label;

// Its name, or else its number.
Label LabelOf(const Group *group);

// Collective.
PetscErrorCode GroupCountMembers(Mesh mesh, const Group *group, PetscInt64 *members);
// Collective. Says where the cells are that are flagged on any rank, as "region 'air'" or "the cells in no region". The
// text is empty if there are none.
PetscErrorCode RegionsLocate(Mesh mesh, const bool flagged[], Label *place);
// Collective. Sums values[cell] over a region, or with NULL over the mesh, but leaves out those below `least`.
PetscErrorCode RegionSum(Mesh mesh, const Group *region, const double values[], double least, double *sum);
