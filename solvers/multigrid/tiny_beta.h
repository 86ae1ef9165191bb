// The beta with which the potentials are smoothed, where the true one drowns in the rounding of the curl term.
#pragma once

#include "miniapp/system/system.h"

// Makes the system's `raised_beta` if it needs one. `least_width` is the least height of any cell.
PetscErrorCode RaiseTinyBeta(System system, double least_width);
