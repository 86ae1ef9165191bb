// A small matrix, whole on every rank.
#include "sparse/sparse.h"

// `counts` has room for two numbers a rank.
static PetscErrorCode GatherFromAll(MPI_Comm comm, MPI_Datatype type, PetscCount count, const void *own,
                                    PetscMPIInt counts[], void *all) {
  PetscMPIInt ranks, own_count;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscMPIIntCast(count, &own_count));
  PetscCallMPI(MPI_Allgather(&own_count, 1, MPI_INT, counts, 1, MPI_INT, comm));
  PetscMPIInt *starts = counts + ranks;
  for (int r = 0; r < ranks; r++) starts[r] = r ? starts[r - 1] + counts[r - 1] : 0;
  PetscCallMPI(MPI_Allgatherv(own, own_count, type, all, counts, starts, type, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherRows(Sparse sparse, HostRows *all) {
  MPI_Comm comm = SparseComm(sparse);
  const PetscInt rows = sparse->rows->n;
  PetscMPIInt *counts;
  HostRows own;

  PetscFunctionBeginUser;
  PetscCall(SparseCopyToHost(sparse, &own));
  const int64_t own_entries = own.starts[rows];
  int64_t entries;
  PetscCallMPI(MPIU_Allreduce(&own_entries, &entries, 1, MPI_INT64_T, MPI_SUM, comm));
  PetscCall(HostRowsCreate(sparse->rows->N, entries, all));
  PetscCall(PetscMalloc1(2 * (size_t)sparse->rows->size, &counts));
  for (PetscInt i = 0; i < rows; i++) own.starts[i] = own.starts[i + 1] - own.starts[i];
  PetscCall(GatherFromAll(comm, MPI_INT64_T, rows, own.starts, counts, all->starts + 1));
  for (PetscInt i = 0; i < sparse->rows->N; i++) all->starts[i + 1] += all->starts[i];
  PetscCall(GatherFromAll(comm, MPIU_INT, own_entries, own.columns, counts, all->columns));
  PetscCall(GatherFromAll(comm, MPI_DOUBLE, own_entries, own.values, counts, all->values));
  PetscCall(PetscFree(counts));
  PetscCall(HostRowsDestroy(&own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCreateWhole(Sparse sparse, Sparse *whole) {
  PetscLayout rows, columns;
  HostRows host;

  PetscFunctionBeginUser;
  PetscCall(GatherRows(sparse, &host));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_SELF, sparse->rows->N, sparse->rows->N, 1, &rows));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_SELF, sparse->columns->N, sparse->columns->N, 1, &columns));
  PetscCall(SparseCreateFromHost(sparse->backend, rows, columns, host, whole));
  PetscCall(PetscLayoutDestroy(&rows));
  PetscCall(PetscLayoutDestroy(&columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}
