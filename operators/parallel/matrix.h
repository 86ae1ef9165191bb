// The insides of the matrix-free Mat.
#pragma once

#include <curlew/matrix.h>

#include "fused/operator.h"

typedef struct {
  CurlewOperator op;
  PetscSF halo;
  PetscObjectState state;  // of the Mat when it was made
  PetscBool communicates;
  PetscInt owned, ghosts;
  PetscCount first_private;  // owned entries from here on need no zeroing
  double *x_tail, *y_tail;   // ghosts, then fixed unknowns
  PetscInt *interior_cells;  // of each term: those before the first that touches a ghost
  // For deterministic sums: each ghost's value gets a place of its own on its owner, which then adds them in order.
  CurlewRestriction arrivals;
  double *arrived;
} ShellMatrix;

// Checks that the operator and the halo fit together.
PetscErrorCode GetHaloSizes(CurlewOperator op, PetscSF halo, PetscInt *owned, PetscInt *ghosts);

// NULL for a Mat that did not come from CurlewMatCreate, or that has been shifted or scaled since.
PetscErrorCode GetShellMatrix(Mat mat, ShellMatrix **matrix);
// y = A x, where y is already zero before first_private. See Application for `energy`, which gets this rank's share.
PetscErrorCode ShellMatrixMultiply(ShellMatrix *matrix, const double x[], double y[], double *energy);

// Refuses a vector whose memory the backend's kernels cannot use.
PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory);
