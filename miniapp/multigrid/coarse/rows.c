#include "miniapp/multigrid/coarse/rows.h"

PetscErrorCode MatMoveBeside(Mat like, Mat *matrix) {
  MatType type;

  PetscFunctionBeginUser;
  PetscCall(MatGetType(like, &type));
  PetscCall(MatConvert(*matrix, type, MAT_INPLACE_MATRIX, matrix));
  PetscCall(MatSetOption(*matrix, MAT_FORM_EXPLICIT_TRANSPOSE, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCreateFromRows(Mat like, PetscInt rows, PetscInt columns, RowWriter *write, const void *context,
                                 Mat *matrix) {
  const size_t room = (size_t)rows * MAX_ROW_ENTRIES + 1;
  PetscInt *starts, *indices;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc3(rows + 1, &starts, room, &indices, room, &values));
  starts[0] = 0;
  for (PetscInt i = 0; i < rows; i++) {
    Row row = {.count = 0};
    PetscInt end = starts[i];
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
  PetscCall(MatCreate(PetscObjectComm((PetscObject)like), matrix));
  PetscCall(MatSetSizes(*matrix, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*matrix, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*matrix, starts, indices, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*matrix, starts, indices, values));
  PetscCall(PetscFree3(starts, indices, values));
  PetscCall(MatMoveBeside(like, matrix));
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

PetscErrorCode MatAddDiagonal(Mat matrix, Vec diagonal) {
  Diagonal entries;
  PetscInt end;
  Mat added;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(diagonal, &entries.first, &end));
  PetscCall(VecGetArrayRead(diagonal, &entries.values));
  PetscCall(MatCreateFromRows(matrix, end - entries.first, end - entries.first, WriteDiagonal, &entries, &added));
  PetscCall(VecRestoreArrayRead(diagonal, &entries.values));
  PetscCall(MatAXPY(matrix, 1, added, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&added));
  PetscFunctionReturn(PETSC_SUCCESS);
}
