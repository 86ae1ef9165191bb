// The patches of a form's bad cells.
#pragma once

#include "solvers/multigrid/bad_cells/bad_cells.h"
#include "solvers/patches/solver.h"

// Lets them compile until they are needed.
PetscErrorCode RequestPatchKernels(Form form);
// Collective. `matrix` is the form's, and gives the diagonal.
PetscErrorCode CreatePatches(Form form, const BadCells *bad, Mat matrix, PatchSolver *solver);
