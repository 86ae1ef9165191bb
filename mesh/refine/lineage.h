// How the cells of a refined mesh descend from those before, whichever ranks hold them.
#pragma once

#include "mesh/cells/list.h"
#include "mesh/refine.h"

// Until the mesh is made, a fine cell's id holds its parent, among this rank's cells, and its child number.
enum { CHILD_CODES = MAX_CHILD_NUMBERS - UNCUT };

static inline PetscInt64 DescentEncode(PetscInt parent, int child) {
  return (PetscInt64)parent * CHILD_CODES + child - UNCUT;
}

static inline int32_t DescentGetParent(PetscInt64 id) {
  return (int32_t)(id / CHILD_CODES);
}

static inline int DescentGetChild(PetscInt64 id) {
  return (int)(id % CHILD_CODES) + UNCUT;
}

// Collective. Makes a mesh of a list with such ids, which has its lineage and owns the old mesh. If the list is
// arranged, every cell was cut and its children stay; else those of marked[cell] were, and the mesh is partitioned
// anew.
PetscErrorCode MeshReplaceWithFiner(CellList *list, const bool marked[], Mesh *mesh);
