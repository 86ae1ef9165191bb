// The solve, and the measures of its result.
#pragma once

#include "miniapp/solver/krylov.h"

PetscErrorCode Solve(System system, KSP ksp, Report *report);
