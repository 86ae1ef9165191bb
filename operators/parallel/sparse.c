// A distributed operator that is a copy of an assembled matrix.
#include "parallel/distributed.h"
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

static PetscErrorCode UploadPart(CurlewBackend backend, Sparse *sparse, int p, const HostPart *host) {
  const PetscInt entries = host->starts[host->rows];
  SparseArguments *part = &sparse->parts[p];

  PetscFunctionBeginUser;
  sparse->entries[p] = entries;
  *part = (SparseArguments){.rows = (int)host->rows, .width = ChooseWidth(host->rows, entries)};
  PetscCall(UploadIndices(backend, host->starts, host->rows + 1, &part->starts));
  PetscCall(UploadIndices(backend, host->columns, entries, &part->columns));
  PetscCall(Upload(backend, host->values, entries * sizeof *host->values, &part->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadDiagonal(CurlewBackend backend, Sparse *sparse, Mat block) {
  const double *values;
  Vec diagonal;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(block, NULL, &diagonal));
  PetscCall(MatGetDiagonal(block, diagonal));
  PetscCall(VecGetArrayRead(diagonal, &values));
  PetscCall(Upload(backend, values, sparse->parts->rows * sizeof *values, &sparse->diagonal));
  PetscCall(VecRestoreArrayRead(diagonal, &values));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedCreateSparse(CurlewBackend backend, Mat aij, Distributed *distributed) {
  MPI_Comm comm = PetscObjectComm((PetscObject)aij);
  PetscLayout rows, columns;
  PetscMPIInt ranks;
  PetscBool square;
  HostRows host;
  PetscSF halo;

  PetscFunctionBeginUser;
  PetscCall(HostRowsGet(aij, &host));
  PetscCall(MatGetLayouts(aij, &rows, &columns));
  PetscCall(PetscSFCreate(comm, &halo));
  PetscCall(PetscSFSetGraphLayout(halo, columns, host.ghosts, NULL, PETSC_COPY_VALUES, host.ghost_numbers));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscNew(distributed));
  **distributed = (struct Distributed){
      .backend = backend,
      .in = {halo, columns->n, host.ghosts, (PetscCount)columns->n + host.ghosts, .exchanges = ranks > 1},
      .out = {.owned = rows->n, .size = rows->n}};
  Sparse *sparse = &(*distributed)->sparse;
  PetscCall(KernelGetFromFile(backend, "sparse_kernel.h", &sparse->kernel, "%s", PrecisionLine(PETSC_FALSE)));
  for (int p = 0; p <= (host.ghosts > 0); p++) PetscCall(UploadPart(backend, sparse, p, &host.parts[p]));
  PetscCall(MatHasCongruentLayouts(aij, &square));
  if (square) PetscCall(UploadDiagonal(backend, sparse, host.parts[OWNED_COLUMNS].block));
  PetscCall(HostRowsRestore(&host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DistributedMultiplySparse(Distributed distributed, int part, PetscBool adds, const double x[],
                                         double y[]) {
  const Sparse *sparse = &distributed->sparse;
  SparseArguments args = sparse->parts[part];

  PetscFunctionBeginUser;
  args.adds = adds;
  args.x = x;
  args.y = y;
  PetscCall(
      KernelLaunch(distributed->backend, sparse->kernel, ShapeForItems((PetscCount)args.rows * args.width), &args));
  PetscCall(LogFlops(distributed->backend, 2.0 * (double)sparse->entries[part]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
