// How the cells of a locally refined mesh descend from those before, whichever ranks hold them.
#pragma once

#include "mesh/refine.h"

// Both are collective. first_ids[cell] is the cell's new id, or that of its child 0, which the others' follow. Ids stay
// dense and keep their order, so that they do not depend on the partition.
PetscErrorCode NumberFineCells(Mesh mesh, const bool marked[], PetscInt64 first_ids[]);
// Sets the origins of a mesh that has its `coarser`.
PetscErrorCode FindOrigins(Mesh fine, const bool marked[], const PetscInt64 first_ids[]);
