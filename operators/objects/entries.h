// A square matrix's entries, made row by row on the host. PETSc would sort all the terms of their sums first, at
// several times the cost.
#pragma once

#include <petscmat.h>

// There may be repeats, which are to be summed. Those of one RowSum are in the order of their columns' numbers.
typedef struct {
  PetscCount count, capacity;
  const PetscInt *numbers;  // optional: they rename the unknowns, and -1 leaves one out
  PetscBool diagonal_only;
  PetscInt *rows, *columns;
  double *values;
} Entries;

PetscErrorCode EntriesReserve(Entries *entries, PetscCount more);
PetscErrorCode EntriesDestroy(Entries *entries);
// Creates a matrix of which this rank owns `rows`, and destroys the entries.
PetscErrorCode EntriesMoveToMatrix(Entries *entries, MPI_Comm comm, PetscInt rows, MatType type, Mat *matrix);

// One row while its terms arrive.
typedef struct {
  double *sums;  // by column
  bool *listed;  // likewise
  PetscInt *columns, count;
} RowSum;

PetscErrorCode RowSumCreate(PetscCount columns, RowSum *sum);
PetscErrorCode RowSumDestroy(RowSum *sum);
// Moves the sum to the entries, which leaves it empty.
PetscErrorCode RowSumList(RowSum *sum, PetscInt row, Entries *entries);

static inline void RowSumAdd(RowSum *sum, PetscCount column, double value) {
  sum->sums[column] += value;
  if (sum->listed[column]) return;
  sum->columns[sum->count++] = (PetscInt)column;
  sum->listed[column] = true;
}

// Takes one of the listed columns out of the sum. The caller then sets the count to zero.
static inline double RowSumTake(RowSum *sum, PetscInt column) {
  const double value = sum->sums[column];
  sum->sums[column] = 0;
  sum->listed[column] = false;
  return value;
}
