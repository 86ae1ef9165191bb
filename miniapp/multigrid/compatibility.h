// The part of a right-hand side that a singular matrix can reach.
#pragma once

#include "miniapp/system/system.h"

// Removes the rest from `load` if discretisation could have caused it, and else refuses the source. `share` is how far
// the load was from compatible, from 0 to 1. It costs about one solve, and needs a symmetric matrix and a strong,
// symmetric preconditioner.
PetscErrorCode MakeCompatible(System system, KSP ksp, Vec load, double *share);
