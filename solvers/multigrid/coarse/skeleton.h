// A space of degree 1 as the vertices or edges that carry its unknowns, and the matrices between such spaces.
#pragma once

#include <petscmat.h>

#include "mesh/space.h"

// Where an owned unknown lives: a cell's own entity. The cell counts within its block.
typedef Facet Site;

// An edge's unknown is half the field's integral along it, from the vertex of lower id to that of higher.
typedef struct {
  Space space;
  Site *sites;        // by owned unknown; the components of a vertex repeat its site
  PetscInt *numbers;  // by local unknown: its row in the whole matrix, or -1 if it is fixed
} Skeleton;

// The space must outlive the skeleton.
PetscErrorCode SkeletonCreate(Space space, Skeleton *skeleton);
PetscErrorCode SkeletonDestroy(Skeleton *skeleton);
// The ids of the vertices at the start and end of an owned unknown's edge, or twice that of its vertex. Returns -1 if
// the cell of its site lists the edge the other way round, else 1.
int SkeletonGetEnds(const Skeleton *skeleton, PetscInt unknown, PetscInt64 ends[2]);

PetscErrorCode SkeletonCreateGradient(const Skeleton *vertices, const Skeleton *edges, Mat *gradient);
// From the vertices of a space without Dirichlet surfaces to those of one with them.
PetscErrorCode SkeletonCreateSelection(const Skeleton *all, const Skeleton *some, Mat *selection);
// Takes values at the vertices, as one Cartesian component of a vector field, to the edges.
PetscErrorCode SkeletonCreateInterpolation(const Skeleton *vertices, const Skeleton *edges, int component,
                                           Mat *interpolation);
// From the mesh that the finer one was refined from, in any way. Either may have hanging nodes.
PetscErrorCode SkeletonCreateProlongation(const Skeleton *coarse, const Skeleton *fine, Mat *prolongation);
