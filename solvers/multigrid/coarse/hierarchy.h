// The matrices of degree 1: on the mesh, and by Galerkin products on coarser spaces.
#pragma once

#include "solvers/multigrid/plan.h"

// A form at one degree, and if it has potentials the form on them.
typedef struct {
  Form form, potentials;
} LevelForms;

// Each is a MATAIJ, but a first stage that is matrix-free has its matrices and its prolongation on the backend.
typedef struct {
  Mat matrix;
  Mat gradient, potentials;  // if the form has potentials: G, and G^T matrix G
  Mat prolongation;          // from the next stage, if any
} CoarseStage;

enum { MAX_GEOMETRIC_STAGES = 80, MAX_STAGES = MAX_GEOMETRIC_STAGES + 32 };  // GAMG makes at most 30

typedef struct {
  int count;
  CoarseStage stages[MAX_STAGES];  // finest first
  Mesh last_mesh;                  // of the last geometric stage; NULL if that is a grid, and then it is small
} Hierarchy;

static inline CoarseStage *LastStage(Hierarchy *hierarchy) {
  return &hierarchy->stages[hierarchy->count - 1];
}

// Takes over both matrices.
static inline void HierarchyAppend(Hierarchy *hierarchy, Mat prolongation, Mat matrix) {
  LastStage(hierarchy)->prolongation = prolongation;
  hierarchy->stages[hierarchy->count++].matrix = matrix;
}

// With the stages that the meshes and a box's lattice give.
PetscErrorCode HierarchyCreate(LevelForms forms, const CurlewMultigridSettings *chosen, Hierarchy *hierarchy);
PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy);

// Replaces a MATAIJ by its copy, with the transpose if it is a transfer.
PetscErrorCode MoveMatrixToBackend(CurlewBackend backend, bool transfer, Mat *matrix);
