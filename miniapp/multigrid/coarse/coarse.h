// The solver at degree 1, on assembled matrices.
#pragma once

#include "miniapp/multigrid/level.h"
#include "miniapp/multigrid/settings.h"

// A fixed linear map on the backend's vectors: a cycle in double precision, or whatever -coarse_pc_type chooses.
PetscErrorCode CoarseCreate(System system, const Settings *settings, const Level *level, KSP *ksp);

// Makes `pc` apply the solver, on copies of the vectors if its matrix lives elsewhere.
PetscErrorCode PCWrapSolver(PC pc, KSP ksp);
