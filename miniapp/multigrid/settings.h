// The multigrid options, with defaults that suit the system.
#pragma once

#include "miniapp/solver/system.h"

enum { MAX_DEGREES = CURLEW_MAX_DEGREE };

// Of a Chebyshev smoother, by level, finest first; see CurlewSmoother.
typedef struct {
  PetscInt steps[MAX_DEGREES];
  PetscReal range[MAX_DEGREES];
} Smoothing;

typedef struct {
  PetscInt num_degrees, degrees[MAX_DEGREES];  // falling from the system's to 1
  Smoothing smoothing, potential_smoothing;
  PetscBool single_precision;

  PetscBool geometric;     // coarsen the mesh where it is a box or was refined
  PetscInt direct_size;    // a matrix up to this size is inverted
  PetscInt coarse_steps;   // of each assembled level's smoother
  PetscReal coarse_range;  // likewise
  PetscInt coarse_cycles;  // at degree 1, in each cycle of the whole
} Settings;

PetscErrorCode SettingsRead(System system, Settings *settings);
