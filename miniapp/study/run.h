// One problem from its options to its report. A launch may run several.
#pragma once

#include "miniapp/program/report.h"

typedef struct {
  MPI_Comm comm;
  CurlewBackend backend;
  char why_no_gpu[DEVICE_REASON_SIZE];
  json_t *provenance;
} Launch;

// The report points at the options, and must not move. The run restarts the clock when it ends, for the next one.
PetscErrorCode RunProblem(const Launch *launch, const Options *options, Report *report);
// Refuses now a later run that will not fit.
PetscErrorCode RunCheckSize(const Launch *launch, const Options *options);
// Writes the JSON file, if the options name one.
PetscErrorCode RunWriteReport(const Launch *launch, Report *report);
