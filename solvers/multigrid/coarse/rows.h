// Sparse matrices that are written row by row.
#pragma once

#include "operators/sparse/sparse.h"

enum { MAX_CELL_UNKNOWNS = 12, MAX_ROW_ENTRIES = 81 };  // at degree 1

typedef struct {
  int count;
  PetscInt columns[MAX_ROW_ENTRIES];
  double values[MAX_ROW_ENTRIES];
} Row;

// Leaves out a zero, and a negative column, which stands for a fixed unknown.
static inline void RowAdd(Row *row, PetscInt column, double value) {
  if (column < 0 || value == 0) return;
  row->columns[row->count] = column;
  row->values[row->count++] = value;
}

// Adds the entries of this rank's row number `index`, by their columns in the whole matrix. It runs on the host's
// threads.
typedef void RowWriter(const void *context, PetscInt index, Row *row);

// The sizes are this rank's.
typedef struct {
  CurlewBackend backend;
  MPI_Comm comm;
  PetscInt rows, columns;
} MatrixShape;

PetscErrorCode CreateMatrixFromRows(MatrixShape shape, RowWriter *write, const void *context, Sparse *matrix);
