// A singular problem has a solution only if its source has no part in the null space.
#pragma once

#include <petscksp.h>

#include "miniapp/system/system.h"

// Removes that part from the source's integrals if discretisation could have caused it, and else refuses the source.
// `share` is its L2 norm over the source's. The form must be symmetric. Neither result depends on its solver.
PetscErrorCode MakeCompatible(System system, KSP ksp, Vec source, double *share);
// Starts to compile the kernel with which that measures the source.
PetscErrorCode CompatibilityRequestKernels(System system);
