// How the cells of a refined mesh descend from those before, whichever ranks hold them.
#pragma once

#include "mesh/cells/list.h"
#include "mesh/refine.h"

// Collective. Makes a mesh of the list, which owns the old one and has room for its lineage.
PetscErrorCode MeshReplaceWithFiner(CellList *list, Mesh *mesh);

// Both are collective. first_ids[cell] is the cell's new id, or that of its child 0, which the others' follow. Ids stay
// dense and keep their order, so that they do not depend on the partition.
PetscErrorCode NumberFineCells(Mesh mesh, const bool marked[], PetscInt64 first_ids[]);
// Fills in the lineage of a mesh that was partitioned anew.
PetscErrorCode FindMovedParents(Mesh fine, const bool marked[], const PetscInt64 first_ids[]);
