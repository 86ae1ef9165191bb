// What the user asked to know about the solution.
#pragma once

#include "miniapp/program/report.h"
#include "miniapp/results/probe.h"
#include "miniapp/system/system.h"

typedef struct {
  ProbePoints probes;
} Results;

// Refuses, before the solve, what cannot be measured on this mesh.
PetscErrorCode ResultsCreate(System system, Results *results);
PetscErrorCode ResultsDestroy(Results *results);

// The potential of a Dirichlet piece solves the problem without sources that is 1 on it and 0 on the others. All fields
// are local vectors, and `local` is the solution.
PetscErrorCode ResultsNeedPotential(System system, Vec local, int piece, const Report *report, bool *needed);
// Adds the results to the report. potentials[piece] may be NULL where it is not needed.
PetscErrorCode ResultsObtain(const Results *results, System system, Vec local, const Vec potentials[], Report *report);
