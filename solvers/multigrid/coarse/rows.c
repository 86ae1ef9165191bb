#include "solvers/multigrid/coarse/rows.h"

#include "operators/runtime/threads.h"

// Each chunk's rows are written twice: to count them, and into their place.
PetscErrorCode CreateMatrixFromRows(MatrixShape shape, RowWriter *write, const void *context, Sparse *matrix) {
  const PetscCount chunks = CountChunks(shape.rows);
  PetscLayout rows, columns;
  int64_t *chunk_starts;
  HostRows host;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(chunks + 1, &chunk_starts));
  PARALLEL_TASKS(chunk, chunks) {
    Row row;
    int64_t entries = 0;
    FOR_CHUNK(i, chunk, shape.rows) {
      row.count = 0;
      write(context, (PetscInt)i, &row);
      entries += row.count;
    }
    chunk_starts[chunk + 1] = entries;
  }
  for (PetscCount chunk = 0; chunk < chunks; chunk++) chunk_starts[chunk + 1] += chunk_starts[chunk];
  PetscCall(HostRowsCreate(shape.rows, chunk_starts[chunks], &host));
  PARALLEL_TASKS(chunk, chunks) {
    Row row;
    int64_t at = chunk_starts[chunk];
    FOR_CHUNK(i, chunk, shape.rows) {
      row.count = 0;
      write(context, (PetscInt)i, &row);
      for (int k = 0; k < row.count; k++, at++) {
        host.columns[at] = row.columns[k];
        host.values[at] = row.values[k];
      }
      host.starts[i + 1] = at;
    }
  }
  PetscCall(PetscFree(chunk_starts));
  PetscCall(PetscLayoutCreateFromSizes(shape.comm, shape.rows, PETSC_DECIDE, 1, &rows));
  PetscCall(PetscLayoutCreateFromSizes(shape.comm, shape.columns, PETSC_DECIDE, 1, &columns));
  PetscCall(SparseCreateFromHost(shape.backend, rows, columns, host, matrix));
  PetscCall(PetscLayoutDestroy(&rows));
  PetscCall(PetscLayoutDestroy(&columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}
