// The solve, and the measures of its result.
#pragma once

#include "miniapp/solver/krylov.h"

// Makes the solution, as a local vector.
PetscErrorCode Solve(System system, KSP ksp, Report *report, Vec *solution);
