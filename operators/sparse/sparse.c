#include "sparse/local_rows.h"

PetscErrorCode SparseCreate(CurlewBackend backend, PetscLayout rows, PetscLayout columns, LocalRows local,
                            Sparse *created) {
  Sparse sparse;

  PetscFunctionBeginUser;
  PetscCall(LocalRowsSortGhosts(backend, columns, &local));
  PetscCall(PetscNew(&sparse));
  *sparse = (struct Sparse){.references = 1, .backend = backend, .local = local};
  PetscCall(PetscLayoutReference(rows, &sparse->rows));
  PetscCall(PetscLayoutReference(columns, &sparse->columns));
  PetscCall(PetscSFCreate(columns->comm, &sparse->halo));
  PetscCall(PetscSFSetGraphLayout(sparse->halo, columns, local.csr.columns - columns->n, NULL, PETSC_COPY_VALUES,
                                  local.ghost_numbers));
  *created = sparse;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyGhostNumbers(PetscLayout columns, LocalRows from, LocalRows *to) {
  const PetscInt ghosts = from.csr.columns - columns->n;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(ghosts, &to->ghost_numbers));
  PetscCall(PetscArraycpy(to->ghost_numbers, from.ghost_numbers, ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCreateFiltered(Sparse like, Csr entries, Sparse *sparse) {
  LocalRows local;

  PetscFunctionBeginUser;
  PetscCall(CsrCompact(like->backend, entries, 0, &local.csr));
  PetscCall(CopyGhostNumbers(like->columns, like->local, &local));
  PetscCall(SparseCreate(like->backend, like->rows, like->columns, local, sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The stack holds this rank's rows, and then those that have arrived for its roots.
static PetscErrorCode SumArrivals(CurlewBackend backend, int owned, int own_rows, const PetscInt roots[],
                                  LocalRows *stack) {
  Csr stacked = stack->csr;
  int *targets;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(stacked.rows, &targets));
  for (int i = 0; i < stacked.rows; i++)
    targets[i] = i < owned ? i : i < own_rows ? NO_COLUMN : (int)roots[i - own_rows];
  PetscCall(CsrSumRows(backend, stacked, targets, owned, &stack->csr));
  PetscCall(CsrDestroy(backend, &stacked));
  PetscCall(PetscFree(targets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCreateBySums(CurlewBackend backend, PetscLayout rows, PetscLayout columns, LocalRows local,
                                  PetscSF halo, Sparse *sparse) {
  LocalRows arrived, sums = local;
  const PetscInt *roots;

  PetscFunctionBeginUser;
  PetscCall(LocalRowsExchange(backend, columns, local, halo, true, &arrived, &roots));
  if (arrived.csr.rows || local.csr.rows > rows->n) {
    PetscCall(LocalRowsStack(backend, columns, local, arrived, &sums));
    PetscCall(LocalRowsDestroy(backend, &local));
    PetscCall(SumArrivals(backend, (int)rows->n, local.csr.rows, roots, &sums));
  }
  PetscCall(LocalRowsDestroy(backend, &arrived));
  PetscCall(SparseCreate(backend, rows, columns, sums, sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCreateFromHost(CurlewBackend backend, PetscLayout rows, PetscLayout columns, HostRows host,
                                    Sparse *sparse) {
  LocalRows local;

  PetscFunctionBeginUser;
  PetscCall(LocalRowsCreate(backend, columns, (int)rows->n, host, &local));
  PetscCall(SparseCreate(backend, rows, columns, local, sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCopyToHost(Sparse sparse, HostRows *host) {
  return LocalRowsCopyToHost(sparse->backend, sparse->columns, sparse->local, host);
}

PetscErrorCode SparseDestroy(Sparse *handle) {
  Sparse sparse = *handle;

  PetscFunctionBeginUser;
  ReleaseOrReturn(handle, sparse);
  PetscCall(LocalRowsDestroy(sparse->backend, &sparse->local));
  PetscCall(CsrDestroy(sparse->backend, &sparse->ghost_part));
  PetscCall(PetscLayoutDestroy(&sparse->rows));
  PetscCall(PetscLayoutDestroy(&sparse->columns));
  PetscCall(HaloDestroy(&sparse->exchange));
  PetscCall(PetscSFDestroy(&sparse->halo));
  PetscCall(PetscFree(sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Since the ghosts' numbers ascend, their rows arrive in their order.
PetscErrorCode SparseMultiply(Sparse left, Sparse right, Sparse *product) {
  CurlewBackend backend = left->backend;
  LocalRows arrived, reached = right->local, result;
  const PetscInt *leaves;

  PetscFunctionBeginUser;
  PetscCall(LocalRowsExchange(backend, right->columns, right->local, left->halo, false, &arrived, &leaves));
  if (arrived.csr.rows) PetscCall(LocalRowsStack(backend, right->columns, right->local, arrived, &reached));
  PetscCall(CsrMultiply(backend, left->local.csr, (RightFactor){.csr = reached.csr}, &result.csr));
  PetscCall(CopyGhostNumbers(right->columns, reached, &result));
  if (arrived.csr.rows) PetscCall(LocalRowsDestroy(backend, &reached));
  PetscCall(LocalRowsDestroy(backend, &arrived));
  PetscCall(SparseCreate(backend, left->rows, right->columns, result, product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseTranspose(Sparse sparse, Sparse *transpose) {
  LocalRows local = {.ghost_numbers = NULL};

  PetscFunctionBeginUser;
  PetscCall(CsrTranspose(sparse->backend, sparse->local.csr, &local.csr));
  PetscCall(SparseCreateBySums(sparse->backend, sparse->columns, sparse->rows, local, sparse->halo, transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseGalerkin(Sparse restriction, Sparse matrix, Sparse prolongation, Sparse *product) {
  Sparse half;

  PetscFunctionBeginUser;
  PetscCall(SparseMultiply(matrix, prolongation, &half));
  PetscCall(SparseMultiply(restriction, half, product));
  PetscCall(SparseDestroy(&half));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseAccumulate(Sparse *term, Sparse *sum) {
  CurlewBackend backend = (*term)->backend;
  Sparse before = *sum;
  LocalRows both;

  PetscFunctionBeginUser;
  *sum = *term;
  *term = NULL;
  if (!before) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(LocalRowsStack(backend, before->columns, before->local, (*sum)->local, &both));
  PetscCall(SparseDestroy(sum));
  Csr stacked = both.csr;
  PetscCall(CsrSumStack(backend, stacked, 2, &both.csr));
  PetscCall(CsrDestroy(backend, &stacked));
  PetscCall(SparseCreate(backend, before->rows, before->columns, both, sum));
  PetscCall(SparseDestroy(&before));
  PetscFunctionReturn(PETSC_SUCCESS);
}
