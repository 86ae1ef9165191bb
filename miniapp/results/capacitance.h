// The capacitance matrix, from the potential of each conductor.
#pragma once

#include "miniapp/program/findings.h"
#include "miniapp/system/system.h"

// Refuses a conductor that is empty or touches a surface at another potential.
PetscErrorCode CapacitanceCheck(System system);
// The potentials are by Dirichlet piece.
PetscErrorCode CapacitanceMeasure(System system, const Vec potentials[], Findings *findings);
