// The flux through named surfaces: of alpha grad u in H1, and of curl u in H(curl).
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Refuses surfaces and problems for which the flux has no meaning.
PetscErrorCode FluxCheck(System system);
// Whether the flux into this Dirichlet piece is asked for, and would be too rough without the piece's own potential.
PetscErrorCode FluxNeedsPotential(System system, Vec local, int electrode, const Report *report, bool *needed);
PetscErrorCode FluxMeasure(System system, Vec local, const Vec potentials[], Report *report);
