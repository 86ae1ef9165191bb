#include "runtime/runtime.h"

static PetscErrorCode ReadOptions(CurlewBackend backend) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  char *folder = backend->cache_folder, *compiler = backend->c_compiler;

  PetscFunctionBeginUser;
  if (cache && cache[0])
    PetscCall(PetscSNPrintf(folder, PETSC_MAX_PATH_LEN, "%s/curlew", cache));
  else if (home)
    PetscCall(PetscSNPrintf(folder, PETSC_MAX_PATH_LEN, "%s/.cache/curlew", home));
  PetscCall(PetscStrncpy(compiler, "cc", PETSC_MAX_PATH_LEN));
  PetscOptionsBegin(PETSC_COMM_SELF, NULL, "Run-time compilation", NULL);
  PetscCall(PetscOptionsString("-kernel_cache", "Folder for compiled kernels", NULL, folder, folder, PETSC_MAX_PATH_LEN,
                               NULL));
  PetscCall(PetscOptionsString("-kernel_cc", "C compiler for the CPU's kernels", NULL, compiler, compiler,
                               PETSC_MAX_PATH_LEN, NULL));
  PetscCall(
      PetscOptionsBool("-kernel_view", "Print each kernel's source", NULL, PETSC_FALSE, &backend->view_kernels, NULL));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewBackendCreate(CurlewBackendType type, CurlewBackend *backend) {
  const char *obstacle = type == CURLEW_CUDA ? CurlewWhyNoCuda() : NULL;

  PetscFunctionBeginUser;
  PetscCheck(!obstacle, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "Cannot run on CUDA: %s", obstacle);
  PetscCall(PetscNew(backend));
  (*backend)->references = 1;
  (*backend)->info.type = type;
  (*backend)->driver = type == CURLEW_CUDA ? &cuda_driver : &cpu_driver;
  PetscCall(ReadOptions(*backend));
  PetscCall(RegisterEvents(*backend));
  const PetscErrorCode status = (*backend)->driver->open(*backend);
  if (status) PetscCall(PetscFree(*backend));
  PetscCall(status);
  PetscCall(KernelStoreCreate(&(*backend)->kernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewBackendDestroy(CurlewBackend *handle) {
  CurlewBackend backend = *handle;

  PetscFunctionBeginUser;
  ReleaseOrReturn(handle, backend);
  PetscCall(CurlewBackendSynchronize(backend));
  PetscCall(AttachmentDestroy(&backend->transports));
  PetscCall(KernelStoreDestroy(backend));
  PetscCall(backend->driver->close(backend));
  PetscCall(TextDestroy(&backend->compiler_description));
  PetscCall(PetscFree(backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CurlewBackendInfo *CurlewBackendGetInfo(CurlewBackend backend) {
  return &backend->info;
}

PetscErrorCode CurlewBackendSetDeterministic(CurlewBackend backend, PetscBool deterministic) {
  PetscFunctionBeginUser;
  backend->deterministic = deterministic;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewAllocate(CurlewBackend backend, size_t bytes, void *array) {
  PetscFunctionBeginUser;
  PetscCall(backend->driver->allocate(backend, bytes, PETSC_FALSE, array));
  PetscCall(CurlewZero(backend, *(void **)array, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFree(CurlewBackend backend, void *array) {
  PetscFunctionBeginUser;
  PetscCall(backend->driver->free(backend, PETSC_FALSE, *(void **)array));
  *(void **)array = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewZero(CurlewBackend backend, void *array, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes) PetscCall(backend->driver->zero(backend, array, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewCopy(CurlewBackend backend, void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes) PetscCall(backend->driver->copy(backend, to, from, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Upload(CurlewBackend backend, const void *host, size_t bytes, void *array) {
  PetscFunctionBeginUser;
  PetscCall(backend->driver->allocate(backend, bytes, PETSC_FALSE, array));
  PetscCall(CurlewCopy(backend, *(void **)array, host, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MoveToBackend(CurlewBackend backend, void *host, size_t bytes, void *array) {
  PetscFunctionBeginUser;
  if (OnGpu(backend)) {
    PetscCall(Upload(backend, host, bytes, array));
    PetscCall(PetscFree(host));
  } else {
    *(void **)array = host;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

LaunchShape ShapeForItems(PetscCount items) {
  return (LaunchShape){PetscMin((items + VECTOR_THREADS - 1) / VECTOR_THREADS, INT32_MAX), VECTOR_THREADS, 0};
}
