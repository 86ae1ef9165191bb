// A symmetric V-cycle over matrix-free or assembled levels, with Chebyshev smoothing, as a PETSc preconditioner.
#pragma once

#include <curlew/matrix.h>

// Chebyshev iteration on the diagonally scaled matrix, aimed at eigenvalues from the largest down to 1 / range of it.
typedef struct {
  Mat matrix;  // from CurlewMatCreate or CurlewMatCreateCopy; unknowns with a zero diagonal are left alone
  int steps;
  double range;
  // Optional, and also from CurlewMatCreate: an approximate inverse of a model of the matrix, such as Schwarz's. It
  // takes the diagonal's place, scaled on both sides by the root of the model's diagonal over the matrix's.
  Mat model_inverse;
  Vec model_diagonal;
} CurlewSmoother;

typedef struct {
  CurlewSmoother smoother;
  // For H(curl), Hiptmair's smoother goes on to the potentials, whose matrix is gradient^T matrix gradient.
  // Otherwise `gradient` is NULL.
  Mat gradient;
  CurlewSmoother potentials;
  Mat prolongation;  // from the next coarser level; it and the gradient are from CurlewMatCreateTransfer or its Copy
} CurlewLevel;

typedef struct {
  CurlewBackend backend;
  int num_levels;  // finest first; there may be none
  const CurlewLevel *levels;
  // One of these solves below the last level: a product with a matrix like a smoother's, or a method that is a fixed
  // symmetric linear map. With the first, one GPU runs most of a cycle as a CUDA graph.
  Mat coarse_inverse;
  KSP coarse;
  // Allows single precision on the levels above the first that has a copy among its matrices. They use it unless the
  // backend is deterministic, or set-up finds that the numbers leave its range. The caller judges whether seven digits
  // resolve the problem.
  PetscBool single_precision;
} CurlewCycle;

#define PCCURLEWMG "curlewmg"
// Registers the type if need be, and makes `pc` one with this cycle, whose objects it holds on to. PCView shows the
// levels; with the option -pc_curlewmg_timing it also shows the time spent on each, which costs synchronisation.
PetscErrorCode CurlewPCSetMultigrid(PC pc, const CurlewCycle *cycle);
