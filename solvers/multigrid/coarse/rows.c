#include "solvers/multigrid/coarse/rows.h"

PetscErrorCode CreateMatrixFromRows(MPI_Comm comm, PetscInt rows, PetscInt columns, RowWriter *write,
                                    const void *context, Mat *matrix) {
  size_t room = 4 * (size_t)rows + MAX_ROW_ENTRIES;
  PetscInt *starts, *indices;
  double *values;
  Row row;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(rows + 1, &starts));
  PetscCall(PetscMalloc1(room, &indices));
  PetscCall(PetscMalloc1(room, &values));
  starts[0] = 0;
  for (PetscInt i = 0; i < rows; i++) {
    PetscInt end = starts[i];
    if ((size_t)end + MAX_ROW_ENTRIES > room) {
      room *= 3;
      PetscCall(PetscRealloc(room * sizeof *indices, &indices));
      PetscCall(PetscRealloc(room * sizeof *values, &values));
    }
    row.count = 0;
    write(context, i, &row);
    PetscCall(PetscSortIntWithScalarArray(row.count, row.columns, row.values));
    for (int k = 0; k < row.count; k++) {
      const bool repeated = k > 0 && row.columns[k] == row.columns[k - 1];  // round a periodic mesh
      if (!repeated) values[end++] = 0;
      indices[end - 1] = row.columns[k];
      values[end - 1] += row.values[k];
    }
    starts[i + 1] = end;
  }
  PetscCall(MatCreate(comm, matrix));
  PetscCall(MatSetSizes(*matrix, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*matrix, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*matrix, starts, indices, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*matrix, starts, indices, values));
  PetscCall(PetscFree(starts));
  PetscCall(PetscFree(indices));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscInt first;
  const double *values;
} Diagonal;

static void WriteDiagonal(const void *context, PetscInt index, Row *row) {
  const Diagonal *diagonal = context;
  RowAdd(row, diagonal->first + index, diagonal->values[index]);
}

PetscErrorCode CreateDiagonalMatrix(Vec diagonal, Mat *matrix) {
  Diagonal entries;
  PetscInt end;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(diagonal, &entries.first, &end));
  const PetscInt rows = end - entries.first;
  PetscCall(VecGetArrayRead(diagonal, &entries.values));
  PetscCall(CreateMatrixFromRows(PetscObjectComm((PetscObject)diagonal), rows, rows, WriteDiagonal, &entries, matrix));
  PetscCall(VecRestoreArrayRead(diagonal, &entries.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
