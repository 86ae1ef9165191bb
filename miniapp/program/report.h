// What a run found, for people and as JSON.
#pragma once

#include <curlew/backend.h>

#include "miniapp/program/device.h"
#include "miniapp/program/findings.h"
#include "miniapp/program/options.h"

// A number that was not measured, or has no meaning for the problem, is NAN and is left out.
typedef struct {
  const Options *options;
  CurlewBackendInfo backend;  // the kernel figures are the largest of any rank
  char why_no_gpu[DEVICE_REASON_SIZE];
  int ranks, dim, q_extra;
  PetscInt64 cells, dofs;
  char ksp[64], pc[64];
  double setup_seconds, solver_setup_seconds;  // the second is part of the first

  bool converged, singular;
  const char *reason;
  PetscInt iterations;
  double incompatible;  // the share of the source that was projected out
  double residual, energy, l2_error, energy_error, solve_seconds;

  double operator_seconds, cg_seconds;  // an application and an iteration
  Findings findings;
} Report;

void ReportInitialize(const Options *options, Report *report);
// Prints the summary, and writes the JSON file if the options name one.
PetscErrorCode ReportPublish(MPI_Comm comm, CurlewBackend backend, Report *report);
