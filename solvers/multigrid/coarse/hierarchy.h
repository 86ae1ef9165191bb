// The matrices of degree 1: on the mesh, and by Galerkin products on coarser spaces.
#pragma once

#include <curlew/multigrid.h>

#include "forms/matrix.h"
#include "operators/parallel/stored.h"

// A form at one degree, and if it has potentials the form on them.
typedef struct {
  Form form, potentials;
} LevelForms;

enum { MAX_GEOMETRIC_STAGES = 80, MAX_STAGES = MAX_GEOMETRIC_STAGES + 32 };

// The stages become levels of the cycle; until then the smoothers of geometric ones have only a matrix. All matrices
// are stored, but for a first stage that is matrix-free.
typedef struct {
  int count;
  CurlewLevel *stages;  // finest first; room for MAX_STAGES
  Mesh last_mesh;       // of the last geometric stage; NULL if that is a grid, and then it is small
} Hierarchy;

static inline CurlewLevel *LastStage(Hierarchy *hierarchy) {
  return &hierarchy->stages[hierarchy->count - 1];
}

// Their rows are well scaled whatever the cells' shapes, so few steps will do.
static inline CurlewSmoother AlgebraicSmoother(void) {
  return (CurlewSmoother){.steps = 2, .range = 5};
}

PetscErrorCode GetLastSize(Hierarchy *hierarchy, PetscInt *size);
// Adds an algebraic stage, and takes over both. Without a matrix, it gets the Galerkin product.
PetscErrorCode HierarchyAppend(Hierarchy *hierarchy, Sparse *prolongation, Sparse *matrix);

// Gives an empty hierarchy the stages that the meshes and a box's lattice give.
PetscErrorCode AddGeometricStages(LevelForms forms, const CurlewMultigridSettings *chosen, Hierarchy *hierarchy);

// Without the null vectors of floating conductors. Its inverse is a generalised inverse of the level's.
PetscErrorCode AssemblePotentials(LevelForms forms, Sparse *matrix);
