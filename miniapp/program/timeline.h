// Where this rank's time has gone since the launch, by phase.
#pragma once

#include <jansson.h>
#include <petscsys.h>

// The whole time with its longest phases, or else the table of all.
PetscErrorCode TimelinePrint(MPI_Comm comm, bool table);
// The report's keys for it, or NULL if Jansson fails.
json_t *TimelineDescribe(void);
