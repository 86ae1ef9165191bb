// A model on each rank, joined by a random halo into one parallel matrix.
#pragma once

#include <curlew/matrix.h>

#include "model.h"

typedef struct {
  Mat free, assembled;
  PetscInt size, first, owned;  // all rows, and this rank's
  double *dense;                // the whole matrix from the reference, in scratch memory
} System;

// Half of a rank's cells touch no ghost. With `idle_rank`, the last of several ranks has no cells and no rows.
System CreateSystem(Case c, bool idle_rank);
void DestroySystem(System *system);

// Between a vector and all ranks' entries on the host.
Vec CreateVector(const System *system, const double values[]);
double *GatherVector(Vec vector);
