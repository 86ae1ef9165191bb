#include "objects/entries.h"

PetscErrorCode EntriesReserve(Entries *entries, PetscCount more) {
  PetscFunctionBeginHot;
  if (entries->count + more <= entries->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  entries->capacity = 2 * (entries->count + more);
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->rows, &entries->rows));
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->columns, &entries->columns));
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->values, &entries->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EntriesDestroy(Entries *entries) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(entries->rows));
  PetscCall(PetscFree(entries->columns));
  PetscCall(PetscFree(entries->values));
  *entries = (Entries){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EntriesMoveToMatrix(Entries *entries, MPI_Comm comm, PetscInt rows, MatType type, Mat *matrix) {
  PetscFunctionBeginUser;
  PetscCall(MatCreate(comm, matrix));
  PetscCall(MatSetSizes(*matrix, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*matrix, type));
  PetscCall(MatSetPreallocationCOO(*matrix, entries->count, entries->rows, entries->columns));
  PetscCall(MatSetValuesCOO(*matrix, entries->values, INSERT_VALUES));
  PetscCall(EntriesDestroy(entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowSumCreate(PetscCount columns, RowSum *sum) {
  sum->count = 0;
  return PetscCalloc3(columns, &sum->sums, columns, &sum->listed, columns, &sum->columns);
}

PetscErrorCode RowSumDestroy(RowSum *sum) {
  return PetscFree3(sum->sums, sum->listed, sum->columns);
}

// PETSc would sort them too. For a short row, counting the smaller columns is several times faster.
static PetscErrorCode SortRow(PetscInt count, PetscInt columns[], double values[]) {
  enum { SHORT = 128, STEP = 8 };
  PetscInt unsorted[SHORT];
  double their_values[SHORT];

  PetscFunctionBeginHot;
  if (count > SHORT) {
    PetscCall(PetscSortIntWithScalarArray(count, columns, values));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const PetscInt padded = (count + STEP - 1) / STEP * STEP;
  for (PetscInt i = 0; i < padded; i++) unsorted[i] = i < count ? columns[i] : PETSC_INT_MAX;
  for (PetscInt i = 0; i < count; i++) their_values[i] = values[i];
  for (PetscInt first = 0; first < count; first += STEP) {
    PetscInt ranks[STEP] = {0};
    for (PetscInt j = 0; j < count; j++)
      for (int i = 0; i < STEP; i++) ranks[i] += unsorted[j] < unsorted[first + i];
    for (PetscInt i = first; i < PetscMin(first + STEP, count); i++) {
      columns[ranks[i - first]] = unsorted[i];
      values[ranks[i - first]] = their_values[i];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowSumList(RowSum *sum, PetscInt row, Entries *entries) {
  const PetscInt row_number = entries->numbers ? entries->numbers[row] : row;
  PetscInt kept = 0;

  PetscFunctionBeginHot;
  PetscCall(EntriesReserve(entries, sum->count));
  PetscInt *rows = entries->rows + entries->count, *columns = entries->columns + entries->count;
  double *values = entries->values + entries->count;
  for (PetscInt i = 0; i < sum->count; i++) {
    const PetscInt column = sum->columns[i];
    rows[kept] = row_number;
    columns[kept] = entries->numbers ? entries->numbers[column] : column;
    values[kept] = RowSumTake(sum, column);
    kept += columns[kept] >= 0 && (!entries->diagonal_only || column == row);
  }
  sum->count = 0;
  entries->count += kept;
  PetscCall(SortRow(kept, columns, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
