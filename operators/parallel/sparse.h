// A rank's rows of an assembled matrix, in the backend's memory.
#pragma once

#include <petscsf.h>

#include "kernels/arguments.h"
#include "parallel/host_rows.h"
#include "runtime/runtime.h"

typedef struct Sparse {
  CurlewBackend backend;
  Kernel kernel;
  SparseArguments parts[SPARSE_PARTS];  // each numbers its columns from 0
  PetscCount entries[SPARSE_PARTS];
  double *diagonal;  // if it is square
} * Sparse;

// From a MATAIJ. The halo brings the ghost columns' values.
PetscErrorCode SparseCreate(CurlewBackend backend, Mat aij, Sparse *sparse, PetscSF *halo);
PetscErrorCode SparseDestroy(Sparse *sparse);
PetscErrorCode SparseMultiply(Sparse sparse, int part, PetscBool adds, const double x[], double y[]);
