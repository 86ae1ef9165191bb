// Copies from and to PETSc's matrices.
#include "sparse/sparse.h"

PetscErrorCode SparseCreateFromMat(CurlewBackend backend, Mat aij, Sparse *sparse) {
  PetscBool sequential, parallel;
  PetscLayout rows, columns;
  HostRows host;
  MatInfo info;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)aij, MATSEQAIJ, &sequential));
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)aij, MATMPIAIJ, &parallel));
  PetscCheck(sequential || parallel, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The matrix must be a kind of MATAIJ");
  PetscCall(MatGetLayouts(aij, &rows, &columns));
  PetscCall(MatGetInfo(aij, MAT_LOCAL, &info));
  PetscCall(HostRowsCreate(rows->n, (int64_t)info.nz_used, &host));
  for (PetscInt i = 0; i < rows->n; i++) {
    const PetscInt *numbers;
    const double *values;
    PetscInt count;
    PetscCall(MatGetRow(aij, rows->rstart + i, &count, &numbers, &values));
    PetscCall(PetscArraycpy(host.columns + host.starts[i], numbers, count));
    PetscCall(PetscArraycpy(host.values + host.starts[i], values, count));
    host.starts[i + 1] = host.starts[i] + count;
    PetscCall(MatRestoreRow(aij, rows->rstart + i, &count, &numbers, &values));
  }
  PetscCall(SparseCreateFromHost(backend, rows, columns, host, sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Terms on a surface or a region leave rows empty. PETSc compresses those away, and its diagonal on a GPU then reads
// past the rows that are left. So each row also gets a zero on the diagonal.
PetscErrorCode SparseCreateMat(Sparse sparse, MatType type, Mat *aij) {
  const PetscLayout layout = sparse->rows;
  const PetscCount entries = sparse->local.csr.entries, count = entries + (layout == sparse->columns ? layout->n : 0);
  PetscInt *rows;
  HostRows host;

  PetscFunctionBeginUser;
  PetscCall(SparseCopyToHost(sparse, &host));
  PetscCall(PetscRealloc((count + 1) * sizeof *host.columns, &host.columns));
  PetscCall(PetscRealloc((count + 1) * sizeof *host.values, &host.values));
  PetscCall(PetscMalloc1(count + 1, &rows));
  for (PetscInt i = 0; i < layout->n; i++)
    for (PetscCount k = host.starts[i]; k < host.starts[i + 1]; k++) rows[k] = layout->rstart + i;
  for (PetscCount k = entries; k < count; k++) {
    rows[k] = host.columns[k] = layout->rstart + (PetscInt)(k - entries);
    host.values[k] = 0;
  }
  PetscCall(MatCreate(SparseComm(sparse), aij));
  PetscCall(MatSetSizes(*aij, layout->n, sparse->columns->n, layout->N, sparse->columns->N));
  PetscCall(MatSetType(*aij, type));
  PetscCall(MatSetPreallocationCOO(*aij, count, rows, host.columns));
  PetscCall(MatSetValuesCOO(*aij, host.values, INSERT_VALUES));
  PetscCall(PetscFree(rows));
  PetscCall(HostRowsDestroy(&host));
  PetscFunctionReturn(PETSC_SUCCESS);
}
