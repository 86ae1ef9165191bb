// The default preconditioner: matrix-free levels of falling degree, over an assembled solver at degree 1.
#pragma once

#include <curlew/multigrid.h>

#include "miniapp/system/system.h"

// Reads the options -multigrid_*. The preconditioner needs only the system's coefficients afterwards.
PetscErrorCode MultigridSetUp(PC pc, System system);
