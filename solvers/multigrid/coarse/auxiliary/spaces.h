// The parts of the auxiliary spaces.
#pragma once

#include "solvers/multigrid/coarse/methods.h"
#include "solvers/multigrid/coarse/skeleton.h"

// The problems may be singular. A tiny shift keeps their coarse diagonals above rounding. That of the potentials must
// also stay below the contrast in beta, or it would tie each floating conductor to zero.
#define FIELD_SHIFT 1e-10
#define POTENTIAL_SHIFT 1e-15

// The vertices are all of them, since a field's normal component is free on a Dirichlet surface.
typedef struct {
  Skeleton vertices, edges, potentials;
  double *axes;  // see SkeletonFindAxes
} Skeletons;

// For a space of edge elements, on its mesh or a coarser one. The vertices get a component for each problem.
PetscErrorCode SkeletonsCreate(CurlewBackend backend, Space space, Mesh mesh, int components, Skeletons *all);
PetscErrorCode SkeletonsDestroy(Skeletons *all);
// Adds map^T matrix map, with its diagonal raised by the share `shift`. The sum may be NULL at first.
PetscErrorCode AddProblem(Sparse matrix, Sparse map, double shift, Sparse *problems);

bool ConductorsBendFields(Form form);
// Replaces each axis by the nearest field without curl that avoids the conductors.
PetscErrorCode BendAxes(Form form, const CurlewLevel *stage, Skeletons *skeletons);
