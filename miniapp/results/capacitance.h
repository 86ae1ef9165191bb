// The capacitance matrix, from one solve a conductor with the same operator and preconditioner.
#pragma once

#include "miniapp/solver/krylov.h"

// Refuses a conductor that is empty or touches a surface at another potential.
PetscErrorCode CapacitanceCheck(System system);
// Comes last, since it replaces the model's data. `local` is the solution with those that it had.
PetscErrorCode CapacitanceMeasure(System system, KSP ksp, Vec local, Report *report);
