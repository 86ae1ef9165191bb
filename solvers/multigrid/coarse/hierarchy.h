// The matrices of degree 1: on the mesh, and by Galerkin products on coarser spaces.
#pragma once

#include "solvers/multigrid/level.h"
#include "solvers/multigrid/settings.h"

// Each is a MATAIJ, but a first stage that is matrix-free has its matrices and its prolongation on the backend.
typedef struct {
  Mat matrix;
  Mat gradient, potentials;  // if the system has potentials: G, and G^T matrix G
  Mat prolongation;          // from the next stage, if any
} Stage;

enum { MAX_GEOMETRIC_STAGES = 80, MAX_STAGES = MAX_GEOMETRIC_STAGES + 32 };  // GAMG makes at most 30

typedef struct {
  int count;
  Stage stages[MAX_STAGES];  // finest first
  Mesh last_mesh;            // of the last geometric stage; NULL if that is a grid, and then it is small
} Hierarchy;

static inline Stage *LastStage(Hierarchy *hierarchy) {
  return &hierarchy->stages[hierarchy->count - 1];
}

// Takes over both matrices.
static inline void HierarchyAppend(Hierarchy *hierarchy, Mat prolongation, Mat matrix) {
  LastStage(hierarchy)->prolongation = prolongation;
  hierarchy->stages[hierarchy->count++].matrix = matrix;
}

// With the stages that the meshes and a box's lattice give.
PetscErrorCode HierarchyCreate(System system, const Settings *settings, const Level *level, Hierarchy *hierarchy);
PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy);

// Replaces a MATAIJ by its copy, with the transpose if it is a transfer.
PetscErrorCode MatMoveToBackend(CurlewBackend backend, bool transfer, Mat *matrix);
