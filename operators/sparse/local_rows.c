#include "sparse/local_rows.h"

#include "runtime/threads.h"

static bool Owns(PetscLayout layout, PetscInt number) {
  return number >= layout->rstart && number < layout->rend;
}

PetscErrorCode LocalRowsSortGhosts(CurlewBackend backend, PetscLayout columns, LocalRows *local) {
  const int owned = (int)columns->n, listed = local->csr.columns - owned;
  const PetscInt *numbers = local->ghost_numbers;
  PetscInt count = 0, *sorted;
  int *renamed;
  bool *used;

  PetscFunctionBeginUser;
  if (!listed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(listed, &sorted));
  PetscCall(PetscMalloc2(listed, &renamed, listed, &used));
  PetscCall(CsrFindUsedColumns(backend, local->csr, owned, used));
  for (int i = 0; i < listed; i++)
    if (used[i] && !Owns(columns, numbers[i])) sorted[count++] = numbers[i];
  PetscCall(PetscSortRemoveDupsInt(&count, sorted));
  for (int i = 0; i < listed; i++) {
    PetscInt place;
    PetscCall(PetscFindInt(numbers[i], count, sorted, &place));
    renamed[i] = (int)(Owns(columns, numbers[i]) ? numbers[i] - columns->rstart : owned + place);
  }
  PetscCall(CsrRenameColumns(backend, owned, renamed, &local->csr));
  PetscCall(PetscFree2(renamed, used));
  PetscCall(PetscFree(local->ghost_numbers));
  local->ghost_numbers = sorted;
  local->csr.columns = owned + (int)count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalRowsStack(CurlewBackend backend, PetscLayout columns, LocalRows upper, LocalRows lower,
                              LocalRows *stacked) {
  const int owned = (int)columns->n, above = upper.csr.columns - owned, below = lower.csr.columns - owned;

  PetscFunctionBeginUser;
  PetscCall(CsrStack(backend, upper.csr, lower.csr, owned, &stacked->csr));
  PetscCall(PetscMalloc1(above + below + 1, &stacked->ghost_numbers));
  PetscCall(PetscArraycpy(stacked->ghost_numbers, upper.ghost_numbers, above));
  PetscCall(PetscArraycpy(stacked->ghost_numbers + above, lower.ghost_numbers, below));
  PetscCall(LocalRowsSortGhosts(backend, columns, stacked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalRowsCopyToHost(CurlewBackend backend, PetscLayout columns, LocalRows local, HostRows *host) {
  const Csr csr = local.csr;
  int *indices;

  PetscFunctionBeginUser;
  PetscCall(HostRowsCreate(csr.rows, csr.entries, host));
  PetscCall(PetscMalloc1(csr.entries, &indices));
  PetscCall(CurlewCopy(backend, host->starts, csr.starts, (csr.rows + 1) * sizeof *csr.starts));
  PetscCall(CurlewCopy(backend, indices, csr.indices, csr.entries * sizeof *indices));
  PetscCall(CurlewCopy(backend, host->values, csr.values, csr.entries * sizeof *csr.values));
  PARALLEL_FOR(k, csr.entries) {
    const PetscInt ghost = indices[k] - columns->n;
    host->columns[k] = ghost < 0 ? columns->rstart + indices[k] : local.ghost_numbers[ghost];
  }
  PetscCall(PetscFree(indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each entry in another rank's column gets a ghost of its own.
PetscErrorCode LocalRowsCreate(CurlewBackend backend, PetscLayout columns, int rows, HostRows host, LocalRows *local) {
  const int64_t entries = host.starts[rows];
  int ghosts = 0, *indices;

  PetscFunctionBeginUser;
  PARALLEL_FOR(k, entries, reduction(+ : ghosts)) ghosts += !Owns(columns, host.columns[k]);
  *local = (LocalRows){.csr = {.rows = rows, .columns = (int)columns->n + ghosts, .entries = entries}};
  PetscCall(PetscMalloc1(ghosts, &local->ghost_numbers));
  PetscCall(PetscMalloc1(entries, &indices));
  ghosts = 0;
  PARALLEL_FOR(k, entries) {
    const bool owned = Owns(columns, host.columns[k]);
    indices[k] = (int)(owned ? host.columns[k] - columns->rstart : columns->n + AtomicAdd(&ghosts, 1));
    if (!owned) local->ghost_numbers[indices[k] - columns->n] = host.columns[k];
  }
  PetscCall(PetscFree(host.columns));
  PetscCall(MoveToBackend(backend, host.starts, (rows + 1) * sizeof *host.starts, &local->csr.starts));
  PetscCall(MoveToBackend(backend, indices, entries * sizeof *indices, &local->csr.indices));
  PetscCall(MoveToBackend(backend, host.values, entries * sizeof *host.values, &local->csr.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalRowsDestroy(CurlewBackend backend, LocalRows *local) {
  PetscFunctionBeginUser;
  PetscCall(CsrDestroy(backend, &local->csr));
  PetscCall(PetscFree(local->ghost_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HostRowsCreate(PetscInt rows, int64_t entries, HostRows *host) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(rows + 1, &host->starts));
  PetscCall(PetscMalloc1(entries + 1, &host->columns));
  PetscCall(PetscMalloc1(entries + 1, &host->values));
  host->starts[0] = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HostRowsDestroy(HostRows *host) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(host->starts));
  PetscCall(PetscFree(host->columns));
  PetscCall(PetscFree(host->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
