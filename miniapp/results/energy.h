// The energy in each region.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Sets the report's energy and its parts.
PetscErrorCode EnergyMeasure(System system, Vec local, Report *report);
// Makes energies[cell] with PetscMalloc.
PetscErrorCode EnergyMeasureByCell(System system, Vec local, double **energies);
// The report holds the total.
PetscErrorCode EnergyMeasureByRegion(System system, Vec local, Report *report);
