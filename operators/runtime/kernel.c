// A backend's kernels. Workers compile them side by side from the moment they are released. The rank needs one only
// when it first launches or shares it, and until that one is there it is a worker too.
#include <pthread.h>

#include "runtime/runtime.h"
#include "runtime/threads.h"

enum { MOST_WORKERS = 64, STACK_BYTES = 16 << 20 };  // NVRTC recurses deeply, and a thread's default may be 2 MB

// The mutex guards the list, and each kernel's `state` and `urgency`. A kernel's compilation belongs to the worker that
// has it, and once it is FINISHED to the rank.
struct KernelStore {
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  Kernel first;
  pthread_t workers[MOST_WORKERS];
  int num_workers, unfinished;
  bool closing;
};

// Of those with the same urgency, the one that was asked for first.
static Kernel FindMostUrgent(KernelStore store) {
  Kernel best = NULL;
  for (Kernel kernel = store->first; kernel; kernel = kernel->next)
    if (kernel->state == KERNEL_QUEUED && (!best || kernel->urgency > best->urgency)) best = kernel;
  return best;
}

// With the mutex held. A kernel that another process is compiling goes to the back of the queue, so that jobs that
// start together share the work.
static void WorkOrWait(CurlewBackend backend) {
  KernelStore store = backend->kernels;
  Kernel kernel = FindMostUrgent(store);

  if (!kernel) {
    pthread_cond_wait(&store->changed, &store->mutex);
    return;
  }
  Compilation *compilation = &kernel->compilation;
  const bool patient = kernel->urgency == COMPILED_ELSEWHERE;
  kernel->state = KERNEL_TAKEN;
  pthread_mutex_unlock(&store->mutex);
  compilation->error = CacheFindBinary(backend, patient, compilation);
  pthread_mutex_lock(&store->mutex);
  const bool finished = compilation->error || compilation->binary.size;
  kernel->state = finished ? KERNEL_FINISHED : KERNEL_QUEUED;
  kernel->urgency = COMPILED_ELSEWHERE;
  store->unfinished -= finished;
  pthread_cond_broadcast(&store->changed);
}

static void *Work(void *context) {
  CurlewBackend backend = context;
  KernelStore store = backend->kernels;

  pthread_mutex_lock(&store->mutex);
  while (!store->closing || FindMostUrgent(store)) WorkOrWait(backend);
  pthread_mutex_unlock(&store->mutex);
  return NULL;
}

static PetscErrorCode StartWorker(CurlewBackend backend) {
  KernelStore store = backend->kernels;
  pthread_attr_t attributes;

  PetscFunctionBeginUser;
  PetscCallExternal(pthread_attr_init, &attributes);
  PetscCallExternal(pthread_attr_setstacksize, &attributes, STACK_BYTES);
  const int error = pthread_create(&store->workers[store->num_workers], &attributes, Work, backend);
  PetscCallExternal(pthread_attr_destroy, &attributes);
  PetscCheck(!error, PETSC_COMM_SELF, PETSC_ERR_MEM, "Cannot start a thread to compile on: %s", strerror(error));
  store->num_workers++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelRelease(CurlewBackend backend, Kernel kernel) {
  KernelStore store = backend->kernels;
  const bool given = kernel->compilation.binary.size;

  PetscFunctionBeginUser;
  kernel->held = false;
  PetscCallExternal(pthread_mutex_lock, &store->mutex);
  kernel->state = given ? KERNEL_FINISHED : KERNEL_QUEUED;
  const int wanted = store->unfinished += !given;
  PetscCallExternal(pthread_cond_signal, &store->changed);
  PetscCallExternal(pthread_mutex_unlock, &store->mutex);
  if (store->num_workers < PetscMin(PetscMin(wanted, HostThreads() - 1), MOST_WORKERS)) PetscCall(StartWorker(backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelRequest(CurlewBackend backend, Text *source, int attempts, Kernel *kernel) {
  KernelStore store = backend->kernels;
  Kernel *place = &store->first;
  int number = 0;

  PetscFunctionBeginUser;
  while (*place && strcmp((*place)->compilation.source.data, source->data) != 0) place = &(*place)->next, number++;
  *kernel = *place;
  if (*kernel) PetscFunctionReturn(TextDestroy(source));
  if (backend->view_kernels && PetscGlobalRank == 0) PetscCall(PetscPrintf(PETSC_COMM_SELF, "%s\n", source->data));
  PetscCall(PetscNew(kernel));
  (*kernel)->compilation = (Compilation){.source = *source, .attempts = attempts};
  (*kernel)->number = number;
  (*kernel)->held = true;
  PetscCall(PetscInfo(NULL, "Asked for kernel %d\n", number));
  *source = (Text){0};
  PetscCallExternal(pthread_mutex_lock, &store->mutex);
  *place = *kernel;
  PetscCallExternal(pthread_mutex_unlock, &store->mutex);
  if (PetscGlobalSize == 1) PetscCall(KernelRelease(backend, *kernel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelStoreListHeld(KernelStore store, int *count, Kernel *held[]) {
  int listed = 0;

  PetscFunctionBeginUser;
  *count = 0;
  for (Kernel kernel = store->first; kernel; kernel = kernel->next) *count += kernel->held;
  PetscCall(PetscMalloc1(*count, held));
  for (Kernel kernel = store->first; kernel; kernel = kernel->next)
    if (kernel->held) (*held)[listed++] = kernel;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelAwaitBinary(CurlewBackend backend, Kernel kernel) {
  KernelStore store = backend->kernels;

  PetscFunctionBeginUser;
  PetscCallExternal(pthread_mutex_lock, &store->mutex);
  if (kernel->urgency == ASKED_FOR) kernel->urgency = AWAITED;
  while (kernel->state != KERNEL_FINISHED) WorkOrWait(backend);
  PetscCallExternal(pthread_mutex_unlock, &store->mutex);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelAwait(CurlewBackend backend, Kernel kernel) {
  PetscFunctionBeginUser;
  if (kernel->function) PetscFunctionReturn(PETSC_SUCCESS);
  const double start = MPI_Wtime();
  if (kernel->held) {
    PetscCall(PetscInfo(NULL, "Kernel %d was not shared\n", kernel->number));
    PetscCall(KernelRelease(backend, kernel));
  }
  PetscCall(KernelAwaitBinary(backend, kernel));
  PetscCall(CompilationCheck(&kernel->compilation));
  PetscCall(backend->driver->load(backend, &kernel->compilation.binary, kernel));
  PetscCall(TextDestroy(&kernel->compilation.binary));
  const double end = MPI_Wtime();
  PetscCall(PetscInfo(NULL, "Waited %.3f s for kernel %d\n", end - start, kernel->number));
  backend->info.kernels_loaded++;
  backend->info.kernels_compiled += kernel->compilation.compiled;
  backend->info.kernel_seconds += end - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelLaunch(CurlewBackend backend, Kernel kernel, LaunchShape shape, void *arguments) {
  PetscFunctionBeginUser;
  PetscCall(KernelAwait(backend, kernel));
  if (shape.blocks) CallTimed(backend, CURLEW_IN_KERNELS, backend->driver->launch(backend, kernel, shape, arguments));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelStoreCreate(KernelStore *store) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(store));
  PetscCallExternal(pthread_mutex_init, &(*store)->mutex, NULL);
  PetscCallExternal(pthread_cond_init, &(*store)->changed, NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StopWorkers(KernelStore store, bool drop_queue) {
  PetscFunctionBeginUser;
  PetscCallExternal(pthread_mutex_lock, &store->mutex);
  for (Kernel kernel = store->first; kernel && drop_queue; kernel = kernel->next)
    if (kernel->state == KERNEL_QUEUED) kernel->state = KERNEL_TAKEN;
  store->closing = true;
  PetscCallExternal(pthread_cond_broadcast, &store->changed);
  PetscCallExternal(pthread_mutex_unlock, &store->mutex);
  for (int w = 0; w < store->num_workers; w++) PetscCallExternal(pthread_join, store->workers[w], NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The CPU's compilers are processes of their own.
PetscErrorCode KernelStoreAbandon(CurlewBackend backend) {
  return backend && OnGpu(backend) ? StopWorkers(backend->kernels, true) : PETSC_SUCCESS;
}

// The workers first finish the queue, so that a second run finds all that it asks for in the cache.
PetscErrorCode KernelStoreDestroy(CurlewBackend backend) {
  KernelStore store = backend->kernels;

  PetscFunctionBeginUser;
  PetscCall(StopWorkers(store, false));
  while (store->first) {
    Kernel kernel = store->first;
    store->first = kernel->next;
    if (kernel->function) PetscCall(backend->driver->unload(kernel));
    if (!kernel->function) PetscCall(PetscInfo(NULL, "Kernel %d was never launched\n", kernel->number));
    PetscCall(TextDestroy(&kernel->compilation.source));
    PetscCall(TextDestroy(&kernel->compilation.binary));
    PetscCall(PetscFree(kernel));
  }
  PetscCallExternal(pthread_cond_destroy, &store->changed);
  PetscCallExternal(pthread_mutex_destroy, &store->mutex);
  PetscCall(PetscFree(backend->kernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
