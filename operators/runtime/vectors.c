// The vectors are PETSc's, around an array from the backend's allocator, and their common operations are ours. On a GPU
// PETSc would ask the driver for each array, pin a twin of it on the host, and load cuBLAS for the first norm.
#include "runtime/vectors.h"

#include <petsc/private/vecimpl.h>

#include "runtime/reduce.h"
#include "runtime/vector_kernels.h"

static const char storage_key[] = "CurlewStorage";

typedef struct {
  CurlewBackend backend;  // held, since a vector may outlive its handle
  double *array;
} Storage;

PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory) {
  PetscFunctionBeginUser;
  PetscCheck(!size || OnGpu(backend) == PetscMemTypeDevice(memory), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The vector is not in the backend's memory; make it with MatCreateVecs or CurlewVecCreate");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetBackend(Vec vec, CurlewBackend *backend) {
  const Storage *storage;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectContainerQuery((PetscObject)vec, storage_key, &storage));
  *backend = storage->backend;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadArray(CurlewBackend backend, Vec vec, const double **array) {
  PetscMemType memory;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayReadAndMemType(vec, array, &memory));
  PetscCall(CheckMemory(backend, vec->map->n, memory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Norm(Vec x, NormType type, double *norm) {
  CurlewBackend backend = NULL;
  const double *entries;
  Totals totals;

  PetscFunctionBeginUser;
  PetscCall(GetBackend(x, &backend));
  PetscCall(ReadArray(backend, x, &entries));
  PetscCall(REDUCE(backend, FindNorms, x->map->n, &totals, .x = entries));
  PetscCall(VecRestoreArrayReadAndMemType(x, &entries));
  PetscCall(TotalsOverRanks(PetscObjectComm((PetscObject)x), &totals));
  const double sum = totals.sums[0], length = sqrt(totals.sums[1]);
  const double largest = isnan(sum) ? sum : fmax(totals.maxima[0], 0);
  norm[0] = type == NORM_INFINITY ? largest : type == NORM_1 || type == NORM_1_AND_2 ? sum : length;
  if (type == NORM_1_AND_2) norm[1] = length;
  PetscCall(LogFlops(backend, 2.0 * x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Dot(Vec x, Vec y, double *product) {
  CurlewBackend backend = NULL;
  const double *first, *second;
  Totals totals;

  PetscFunctionBeginUser;
  PetscCall(GetBackend(x, &backend));
  PetscCall(ReadArray(backend, x, &first));
  PetscCall(ReadArray(backend, y, &second));
  PetscCall(REDUCE(backend, SumProducts, x->map->n, &totals, .x = first, .y = second));
  PetscCall(VecRestoreArrayReadAndMemType(y, &second));
  PetscCall(VecRestoreArrayReadAndMemType(x, &first));
  PetscCallMPI(MPIU_Allreduce(totals.sums, product, 1, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)x)));
  PetscCall(LogFlops(backend, 2.0 * x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Runs a kernel that sets each entry of `result`. Either of x and y may be NULL, or the result.
static PetscErrorCode Update(const Prebuilt *kernel, Vec result, Vec x, Vec y, VectorArguments args) {
  CurlewBackend backend = NULL;

  PetscFunctionBeginUser;
  PetscCall(GetBackend(result, &backend));
  if (x) PetscCall(ReadArray(backend, x, &args.x));
  if (y) PetscCall(ReadArray(backend, y, &args.y));
  PetscCall(VecGetArrayAndMemType(result, &args.result, NULL));
  PetscCall(PrebuiltRun(backend, kernel, result->map->n, 0, &args));
  PetscCall(VecRestoreArrayAndMemType(result, &args.result));
  if (y) PetscCall(VecRestoreArrayReadAndMemType(y, &args.y));
  if (x) PetscCall(VecRestoreArrayReadAndMemType(x, &args.x));
  PetscCall(LogFlops(backend, (x && !y ? 2.0 : 1.0) * result->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Axpby(Vec y, double a, double b, Vec x) {
  return Update(&CombineEntries, y, x, NULL, (VectorArguments){.factors = {a, b}});
}

static PetscErrorCode Axpy(Vec y, double a, Vec x) {
  return Axpby(y, a, 1, x);
}

static PetscErrorCode Aypx(Vec y, double b, Vec x) {
  return Axpby(y, 1, b, x);
}

static PetscErrorCode Scale(Vec y, double b) {
  return Axpby(y, 0, b, NULL);
}

static PetscErrorCode PointwiseMult(Vec product, Vec x, Vec y) {
  return Update(&MultiplyEntries, product, x, y, (VectorArguments){0});
}

PetscErrorCode VectorFillWithNoise(Vec vec, int seed) {
  return Update(&FillWithNoise, vec, NULL, NULL, (VectorArguments){.seed = ((uint64_t)seed << 48) + vec->map->rstart});
}

static PetscErrorCode Duplicate(Vec vec, Vec *duplicate) {
  CurlewBackend backend = NULL;

  PetscFunctionBeginUser;
  PetscCall(GetBackend(vec, &backend));
  PetscCall(VectorCreateWithLayout(backend, vec->map, duplicate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseStorage(PetscCtxRt handle) {
  Storage *storage = *(Storage **)handle;

  PetscFunctionBeginUser;
  PetscCall(CurlewFree(storage->backend, &storage->array));
  PetscCall(CurlewBackendDestroy(&storage->backend));
  PetscCall(PetscFree(storage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(CurlewBackend backend, PetscLayout layout, Vec *vec) {
  MPI_Comm comm = layout->comm;
  Storage *storage;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&storage));
  storage->backend = backend;
  backend->references++;
  PetscCall(AllocateArray(backend, PetscMax(layout->n, 1), &storage->array));
  if (layout->size == 1)
    PetscCall((OnGpu(backend) ? VecCreateSeqCUDAWithArray : VecCreateSeqWithArray)(comm, layout->bs, layout->n,
                                                                                   storage->array, vec));
  else
    PetscCall((OnGpu(backend) ? VecCreateMPICUDAWithArray : VecCreateMPIWithArray)(comm, layout->bs, layout->n,
                                                                                   layout->N, storage->array, vec));
  PetscCall(PetscObjectContainerCompose((PetscObject)*vec, storage_key, storage, ReleaseStorage));
  VecOps ops = (*vec)->ops;
  ops->duplicate = Duplicate;
  ops->norm = Norm;
  ops->dot = ops->tdot = Dot;
  ops->axpby = Axpby;
  ops->axpy = Axpy;
  ops->aypx = Aypx;
  ops->scale = Scale;
  ops->pointwisemult = PointwiseMult;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VectorCreateUnset(CurlewBackend backend, Vec like, Vec *vec) {
  return Create(backend, like->map, vec);
}

PetscErrorCode VectorCreateWithLayout(CurlewBackend backend, PetscLayout layout, Vec *vec) {
  PetscFunctionBeginUser;
  PetscCall(Create(backend, layout, vec));
  PetscCall(VecZeroEntries(*vec));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewVecCreate(CurlewBackend backend, MPI_Comm comm, PetscInt local_size, Vec *vec) {
  PetscLayout layout;

  PetscFunctionBeginUser;
  PetscCall(PetscLayoutCreateFromSizes(comm, local_size, PETSC_DETERMINE, 1, &layout));
  PetscCall(VectorCreateWithLayout(backend, layout, vec));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}
