// The matrices of degree 1: on the mesh, and by Galerkin products on coarser spaces.
#pragma once

#include <curlew/multigrid.h>

#include "forms/matrix.h"

// A form at one degree, and if it has potentials the form on them.
typedef struct {
  Form form, potentials;
} LevelForms;

enum { MAX_GEOMETRIC_STAGES = 80, MAX_STAGES = MAX_GEOMETRIC_STAGES + 32 };  // GAMG makes at most 30

// The stages become levels of the cycle. Until then their matrices are of the type MATAIJ, but for a first stage that
// is matrix-free, and their smoothers have nothing else.
typedef struct {
  int count;
  CurlewLevel *stages;  // finest first; room for MAX_STAGES
  Mesh last_mesh;       // of the last geometric stage; NULL if that is a grid, and then it is small
} Hierarchy;

static inline CurlewLevel *LastStage(Hierarchy *hierarchy) {
  return &hierarchy->stages[hierarchy->count - 1];
}

// Takes over both matrices.
static inline void HierarchyAppend(Hierarchy *hierarchy, Mat prolongation, Mat matrix) {
  LastStage(hierarchy)->prolongation = prolongation;
  hierarchy->stages[hierarchy->count++].smoother.matrix = matrix;
}

// Gives an empty hierarchy the stages that the meshes and a box's lattice give.
PetscErrorCode AddGeometricStages(LevelForms forms, const CurlewMultigridSettings *chosen, Hierarchy *hierarchy);

// Replaces a MATAIJ by its copy, with the transpose if it is a transfer.
PetscErrorCode MoveMatrixToBackend(CurlewBackend backend, bool transfer, Mat *matrix);

// Makes a MATAIJ without the null vectors of floating conductors. Its inverse is a generalised inverse of the level's.
PetscErrorCode AssemblePotentials(LevelForms forms, Mat *matrix);
