// The V-cycle.
#pragma once

#include "multigrid/smoother.h"

enum { SMOOTHING, POTENTIALS, TRANSFERS, PHASES };

typedef struct {
  Smoother smoother, potentials;
  Mat gradient_mat, prolongation_mat;
  ShellMatrix *gradient, *prolongation;
  double seconds[PHASES];
} Level;

typedef struct {
  Mixer mixer;
  int num_levels;
  Level *levels;
  PetscBool single, ready, timed;
  KSP coarse;
  Vec coarse_b, coarse_x;
  void *coarse_numbers;  // either of them, in the levels' precision
  PetscCount coarse_size;
  int cycles;
  double clock, coarse_seconds;
} Multigrid;

// z = M r
PetscErrorCode MultigridApply(Multigrid *mg, Vec r, Vec z);
