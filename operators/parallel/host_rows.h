// A view of this rank's rows of a MATAIJ.
#pragma once

#include <petscmat.h>

enum { OWNED_COLUMNS, GHOST_COLUMNS, SPARSE_PARTS };

// Compressed rows, whose columns count from 0.
typedef struct {
  Mat block;
  PetscInt rows;
  const PetscInt *starts, *columns;
  const double *values;
} HostPart;

typedef struct {
  HostPart parts[SPARSE_PARTS];  // the second is empty where there are no ghosts
  PetscInt ghosts;
  const PetscInt *ghost_numbers;  // in the whole matrix, ascending
} HostRows;

PetscErrorCode HostRowsGet(Mat aij, HostRows *rows);
PetscErrorCode HostRowsRestore(HostRows *rows);
