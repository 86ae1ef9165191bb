// The energy in each region.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/solver/system.h"

// The report holds the total.
PetscErrorCode EnergyMeasureByRegion(System system, Vec local, Report *report);
