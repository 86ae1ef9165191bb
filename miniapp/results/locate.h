// Finds the cells that hold some points.
#pragma once

#include "forms/sampler.h"

// A cell's claim to a point.
typedef struct {
  int block;
  int32_t cell;
  PetscInt64 id;
  double reference[3];
  double outside;  // how far the point lies outside the reference cell
} Claim;

typedef struct {
  double x[3];  // given
  bool found;   // by any rank
  bool own;     // on the one rank whose claim holds
  Claim claim;
} Location;

// Collective, with the same points on all ranks. Of the cells that share a point, the one with the lowest id gets it.
PetscErrorCode LocatePoints(Discretization discretization, int count, Location locations[]);
