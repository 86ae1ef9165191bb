// The end of the cycle: degree 1, on assembled matrices.
#pragma once

#include "solvers/multigrid/coarse/hierarchy.h"
#include "solvers/multigrid/plan/plan.h"

// Gives the cycle up to MAX_STAGES more levels, in `added`, and its coarse solver; or only the solver that
// -coarse_pc_type chooses.
PetscErrorCode CoarseFinishCycle(LevelForms forms, const MultigridPlan *plan, CurlewLevel added[], CurlewCycle *cycle);
