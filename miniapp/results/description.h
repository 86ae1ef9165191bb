// What was solved, with every default filled in: the equation, and what holds in each region and on each surface.
#pragma once

#include "miniapp/program/findings.h"
#include "miniapp/system/system.h"

// Collective, before the solve.
PetscErrorCode DescriptionWrite(System system, Findings *description);
