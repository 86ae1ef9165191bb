// The matrices of degree 1: on the mesh, and by Galerkin products on the coarser ones that are known.
#pragma once

#include "miniapp/multigrid/level.h"
#include "miniapp/multigrid/settings.h"

typedef struct {
  Mat matrix;
  Mat gradient, potentials;  // if the system has potentials: G, and G^T matrix G
  Mat prolongation;          // from the next stage, if any
} Stage;

enum { MAX_STAGES = 80 };

typedef struct {
  int count;
  Stage stages[MAX_STAGES];  // finest first
  Mesh last_mesh;            // of the last stage; NULL if that is a grid, and then it is small
} Hierarchy;

PetscErrorCode HierarchyCreate(System system, const Settings *settings, const Level *level, Hierarchy *hierarchy);
PetscErrorCode HierarchyDestroy(Hierarchy *hierarchy);

// P^T A P, which holds nothing but its own entries.
PetscErrorCode CreateGalerkinProduct(Mat matrix, Mat prolongation, Mat *product);
