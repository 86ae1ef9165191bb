// A solution's energy and, if the exact one is known, its errors.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/system/system.h"

PetscErrorCode MeasureSolution(System system, Vec local, Report *report);
