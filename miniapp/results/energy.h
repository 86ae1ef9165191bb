// The energy in each region.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

// Makes energies[cell] with PetscMalloc.
PetscErrorCode EnergyMeasureByCell(System system, Vec local, double **energies);
// The report holds the total.
PetscErrorCode EnergyMeasureByRegion(System system, Vec local, Report *report);
