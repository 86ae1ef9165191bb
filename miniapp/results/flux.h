// The flux through named surfaces: of alpha grad u in H1, and of curl u in H(curl).
#pragma once

#include "miniapp/solver/krylov.h"

// Refuses surfaces and problems for which the flux has no meaning.
PetscErrorCode FluxCheck(System system);
PetscErrorCode FluxMeasure(System system, KSP ksp, Vec local, Report *report);
