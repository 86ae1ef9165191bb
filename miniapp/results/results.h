// What the user asked to know about the solution.
#pragma once

#include "miniapp/results/probe.h"
#include "miniapp/solver/krylov.h"

typedef struct {
  Probes probes;
} Results;

// Refuses, before any work is done, options that conflict and an output that cannot be written.
PetscErrorCode ResultsCheckOptions(MPI_Comm comm, const Options *options);
// Refuses, before the solve, what cannot be measured on this mesh.
PetscErrorCode ResultsCreate(System system, Results *results);
PetscErrorCode ResultsDestroy(Results *results);

// Solves, and adds the results to the report.
PetscErrorCode ResultsObtain(const Results *results, System system, KSP ksp, Report *report);
