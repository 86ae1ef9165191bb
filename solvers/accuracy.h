// A solve that ends only when its error is small in the energy norm.
#pragma once

#include <petscksp.h>

#include "miniapp/system/system.h"

// The reason given when double precision cannot hold the answer.
#define DIVERGED_ROUNDING "DIVERGED_ROUNDING"

typedef struct {
  bool converged;
  const char *reason;
  PetscInt iterations;
  double residual;  // the true one, relative to the load
  double error;     // an estimate in the energy norm; not relative
} Outcome;

// Finds the unknowns of `local` that are not fixed, which start as zero. `source` holds the data's integrals, and must
// be compatible; NULL stands for zero. It takes the system's guess, if there is one.
PetscErrorCode SolveAccurately(System system, KSP ksp, Vec source, Vec local, Outcome *outcome);
