// What a figure of merit was measured on.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Collective, once the solver is set up. Lists in the report's description all that defines the work, with a digest.
// Neither depends on the machine or the number of ranks.
PetscErrorCode WorkDescribe(System system, Report *report);
