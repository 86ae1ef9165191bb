// The multigrid options, with defaults that suit the system.
#pragma once

#include <curlew/multigrid.h>

#include "miniapp/system/system.h"

enum { MAX_DEGREES = CURLEW_MAX_DEGREE };

// Of a Chebyshev smoother, by degree, finest first; see CurlewSmoother. All assembled levels count as degree 1.
typedef struct {
  PetscInt steps[MAX_DEGREES];
  PetscReal range[MAX_DEGREES];
} Smoothing;

typedef struct {
  PetscInt num_degrees, degrees[MAX_DEGREES];  // falling from the system's to 1
  Smoothing smoothing, potential_smoothing;
  PetscBool single_precision;
  PetscBool schwarz;     // on the matrix-free levels, in place of the diagonal
  PetscBool geometric;   // coarsen the mesh where it is a box or was refined
  PetscBool probe;       // on a box, keep degree 1 matrix-free, and find the next matrix from products with it
  PetscInt direct_size;  // a matrix up to this size is inverted
  double least_width;    // of a cell
} Settings;

PetscErrorCode SettingsRead(System system, Settings *settings);

static inline CurlewSmoother SmoothingOfLevel(const Smoothing *smoothing, PetscInt l, Mat matrix) {
  return (CurlewSmoother){.matrix = matrix, .steps = (int)smoothing->steps[l], .range = smoothing->range[l]};
}
