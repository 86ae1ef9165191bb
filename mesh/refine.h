// Refinement, and how children lie in their parents.
#pragma once

#include <curlew/unknowns.h>

#include "mesh/mesh.h"

// Collective. Refuses a mesh that CurlewMeshRefineMarked cannot refine, such as any but one of quads or hexes.
PetscErrorCode MeshCheckLocalRefinement(Mesh mesh);
// Collective. `items` points to an array from PetscMalloc, by cell of the coarser mesh. Replaces it with one that
// mesh->lineage.parents indexes.
PetscErrorCode MeshFetchFromParents(Mesh mesh, size_t item_bytes, void *items);

// Child k of a quad or hex is the one at vertex k. So it is in a triangle, whose child 3 is the middle one, and in a
// tet, which has four more round the shortest of three diagonals: children 4 to 7, 8 to 11 or 12 to 15. A prism has the
// triangle's four in its lower half, and then in its upper half.
enum { MAX_CHILD_NUMBERS = 16 };

// No child is mirrored in its parent.
typedef struct {
  double vertices[CURLEW_MAX_VERTICES][3];  // in the parent's reference cell
  int entities[CURLEW_MAX_VERTICES];        // the parent's entity, or inside, at whose centre each vertex lies
  unsigned spans[CURLEW_MAX_ENTITIES];      // by entity: a bit for each vertex of the parent's smallest that holds it
  CurlewFrame frame;                        // from the child's reference cell into the parent's
} Child;

int ShapeCountChildNumbers(CurlewShape shape);
// `number` may be UNCUT.
Child ShapeGetChild(CurlewShape shape, int number);
