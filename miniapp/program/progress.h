// The run's clock, and signs of life on stderr once the run has proved long.
#pragma once

#include <petscsys.h>

void ProgressStart(void);
// Seconds since the start, on this rank.
double ProgressSeconds(void);

// Names the phase that begins.
PetscErrorCode ProgressAnnounce(const char phase[]);
// Reports an iteration every few seconds.
PetscErrorCode ProgressIterate(PetscInt iteration, double residual);
