#include "parallel/sparse.h"

#include "runtime/source.h"

static PetscErrorCode UploadIndices(CurlewBackend backend, const PetscInt indices[], PetscCount count,
                                    const int **uploaded) {
  int *narrow;

  PetscFunctionBeginUser;
  if (sizeof *indices == sizeof *narrow) {
    PetscCall(Upload(backend, indices, count * sizeof *narrow, uploaded));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc1(count, &narrow));
  for (PetscCount i = 0; i < count; i++) PetscCall(PetscCIntCast(indices[i], &narrow[i]));
  PetscCall(MoveToBackend(backend, narrow, count * sizeof *narrow, uploaded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A few entries a thread make the most of the memory. A small matrix cannot fill the card, so its threads take fewer.
static int ChooseWidth(PetscCount rows, PetscCount entries) {
  const PetscCount filling = 1 << 17;
  int width = 1;
  while (width < 32 && rows * width * (rows * width < filling ? 1 : 4) < entries) width *= 2;
  return width;
}

static PetscErrorCode UploadPart(Sparse sparse, int p, const HostPart *host) {
  const PetscInt entries = host->starts[host->rows];
  SparseArguments *part = &sparse->parts[p];

  PetscFunctionBeginUser;
  sparse->entries[p] = entries;
  *part = (SparseArguments){.rows = (int)host->rows, .width = ChooseWidth(host->rows, entries)};
  PetscCall(UploadIndices(sparse->backend, host->starts, host->rows + 1, &part->starts));
  PetscCall(UploadIndices(sparse->backend, host->columns, entries, &part->columns));
  PetscCall(Upload(sparse->backend, host->values, entries * sizeof *host->values, &part->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadDiagonal(Sparse sparse, Mat block) {
  const double *values;
  Vec diagonal;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(block, NULL, &diagonal));
  PetscCall(MatGetDiagonal(block, diagonal));
  PetscCall(VecGetArrayRead(diagonal, &values));
  PetscCall(Upload(sparse->backend, values, sparse->parts->rows * sizeof *values, &sparse->diagonal));
  PetscCall(VecRestoreArrayRead(diagonal, &values));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseCreate(CurlewBackend backend, Mat aij, Sparse *sparse, PetscSF *halo) {
  PetscLayout columns;
  PetscBool square;
  HostRows host;

  PetscFunctionBeginUser;
  PetscCall(HostRowsGet(aij, &host));
  PetscCall(MatGetLayouts(aij, NULL, &columns));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)aij), halo));
  PetscCall(PetscSFSetGraphLayout(*halo, columns, host.ghosts, NULL, PETSC_COPY_VALUES, host.ghost_numbers));
  PetscCall(PetscNew(sparse));
  (*sparse)->backend = backend;
  PetscCall(KernelGetFromFile(backend, "sparse_kernel.h", &(*sparse)->kernel, "%s", PrecisionLine(PETSC_FALSE)));
  for (int p = 0; p <= (host.ghosts > 0); p++) PetscCall(UploadPart(*sparse, p, &host.parts[p]));
  PetscCall(MatHasCongruentLayouts(aij, &square));
  if (square) PetscCall(UploadDiagonal(*sparse, host.parts[OWNED_COLUMNS].block));
  PetscCall(HostRowsRestore(&host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseDestroy(Sparse *handle) {
  Sparse sparse = *handle;

  PetscFunctionBeginUser;
  if (!sparse) PetscFunctionReturn(PETSC_SUCCESS);
  for (SparseArguments *part = sparse->parts; part < sparse->parts + SPARSE_PARTS; part++) {
    PetscCall(CurlewFree(sparse->backend, &part->starts));
    PetscCall(CurlewFree(sparse->backend, &part->columns));
    PetscCall(CurlewFree(sparse->backend, &part->values));
  }
  PetscCall(CurlewFree(sparse->backend, &sparse->diagonal));
  PetscCall(PetscFree(*handle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseMultiply(Sparse sparse, int part, PetscBool adds, const double x[], double y[]) {
  SparseArguments args = sparse->parts[part];

  PetscFunctionBeginUser;
  args.adds = adds;
  args.x = x;
  args.y = y;
  PetscCall(KernelLaunch(sparse->backend, sparse->kernel, ShapeForItems((PetscCount)args.rows * args.width), &args));
  PetscCall(LogFlops(sparse->backend, 2.0 * (double)sparse->entries[part]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
