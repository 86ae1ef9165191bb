// A space of degree 1 as the vertices or edges that carry its unknowns, and the matrices between such spaces.
#pragma once

#include "mesh/space.h"
#include "solvers/multigrid/coarse/rows.h"

// Where an owned unknown lives: a cell's own entity. The cell counts within its block.
typedef Facet Site;

// An edge's unknown is half the field's integral along it, from the vertex of lower id to that of higher.
typedef struct {
  CurlewBackend backend;  // of the matrices
  Space space;
  int64_t *site_keys;  // by owned vertex or edge
  PetscInt *numbers;   // by local unknown: its row in the whole matrix, or -1 if it is fixed
} Skeleton;

// The space must outlive the skeleton.
PetscErrorCode SkeletonCreate(CurlewBackend backend, Space space, Skeleton *skeleton);
PetscErrorCode SkeletonDestroy(Skeleton *skeleton);
Site SkeletonGetSite(const Skeleton *skeleton, PetscInt unknown);
// The ids of the vertices at the start and end of an owned unknown's edge, or twice that of its vertex. Returns -1 if
// the cell of its site lists the edge the other way round, else 1.
int SkeletonGetEnds(const Skeleton *skeleton, PetscInt unknown, PetscInt64 ends[2]);

static inline MatrixShape ShapeBetween(const Skeleton *from, const Skeleton *to) {
  return (MatrixShape){to->backend, to->space->mesh->comm, to->space->owned, from->space->owned};
}

PetscErrorCode SkeletonCreateGradient(const Skeleton *vertices, const Skeleton *edges, Sparse *gradient);
// From one component on the vertices of a space without Dirichlet surfaces, to a scalar space with them.
PetscErrorCode SkeletonCreateSelection(const Skeleton *all, int component, const Skeleton *some, Sparse *selection);
// The gradient from that component, on only the vertices that the second space fixes.
PetscErrorCode SkeletonCreateFixedGradient(const Skeleton *all, int component, const Skeleton *some,
                                           const Skeleton *edges, Sparse *gradient);
// The unit field along each axis, as [axis][owned edge], from PetscMalloc. Its unit is the mesh's diameter, which keeps
// the products of these matrices in range.
PetscErrorCode SkeletonFindAxes(const Skeleton *edges, double **axes);
// Takes one component on the vertices to the edges, as the factor of a field on those.
PetscErrorCode SkeletonCreateInterpolation(const Skeleton *vertices, int component, const Skeleton *edges,
                                           const double field[], Sparse *interpolation);
// From the mesh that the finer one was refined from, in any way. Either may have hanging nodes.
PetscErrorCode SkeletonCreateProlongation(const Skeleton *coarse, const Skeleton *fine, Sparse *prolongation);
