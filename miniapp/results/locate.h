// Finds the cells that hold some points.
#pragma once

#include "forms/sampler.h"

typedef struct {
  double x[3];  // given
  bool found;   // by any rank
  bool own;     // the rest is set on the one rank that has the cell
  int block;
  int32_t cell;
  double reference[3];
} Location;

// Collective, with the same points on all ranks. Of the cells that share a point, the one with the lowest id gets it.
PetscErrorCode LocatePoints(Space space, int count, Location locations[]);
