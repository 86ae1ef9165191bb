// Refinement, and how children lie in their parents.
#pragma once

#include <curlew/unknowns.h>

#include "mesh/mesh.h"

// Collective. Cuts every cell into 2^dim, `times` times over, and replaces the mesh with the finest, which owns the
// others through `coarser`. Children stay on their parent's rank and keep its geometry, its groups and its vertex ids.
// A refusal leaves the mesh as it was.
PetscErrorCode MeshRefine(int times, Mesh *mesh);

// These are collective, and take only meshes of quads or hexes. The first adds to marked[cell] the cells that must be
// cut too, so that cells which meet at a face or an edge differ by at most one level.
PetscErrorCode MeshBalanceMarks(Mesh mesh, bool marked[]);
// Balances the marks, and makes a mesh in which those cells are cut, partitioned anew. It keeps the geometry and the
// groups. Unless it is NULL, first_ids[cell] gets the cell's new id, or that of its child 0; the others' follow.
PetscErrorCode MeshRefineMarked(Mesh mesh, bool marked[], PetscInt64 first_ids[], Mesh *fine);
// Refuses a mesh that those calls cannot take.
PetscErrorCode MeshCheckLocalRefinement(Mesh mesh);
// Collective. Its roots are the whole mesh's cells by id, spread evenly over the ranks, and its leaves have these ids.
PetscErrorCode MeshCreateDirectory(Mesh mesh, PetscInt count, const PetscInt64 ids[], PetscSF *directory);

// Child k of a quad or hex is the one at vertex k. So it is in a triangle, whose child 3 is the middle one, and in a
// tet, which has four more round the shortest of three diagonals: children 4 to 7, 8 to 11 or 12 to 15. A prism has the
// triangle's four in its lower half, and then in its upper half.
enum { MAX_CHILD_NUMBERS = 16 };

// No child is mirrored in its parent.
typedef struct {
  double vertices[CURLEW_MAX_VERTICES][3];  // in the parent's reference cell
  int entities[CURLEW_MAX_VERTICES];        // the parent's entity, or inside, at whose centre each vertex lies
  CurlewFrame frame;                        // from the child's reference cell into the parent's
} Child;

int ShapeCountChildNumbers(CurlewShape shape);
Child ShapeGetChild(CurlewShape shape, int number);
