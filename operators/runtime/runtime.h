// The backend's insides: what differs between the CPU and CUDA, and kernels compiled at run time.
#pragma once

#include <curlew/backend.h>

#include "kernels/arguments.h"
#include "runtime/compilation.h"

// A source whose entry point is CurlewKernel. The backend keeps it until it is destroyed.
typedef struct Kernel {
  Compilation compilation;
  bool held;  // until it is released; only the rank itself reads this
  enum { KERNEL_UNRELEASED, KERNEL_QUEUED, KERNEL_TAKEN, KERNEL_FINISHED } state;
  enum { COMPILED_ELSEWHERE = -1, ASKED_FOR, AWAITED } urgency;
  int number;               // in the order of the requests
  void *module, *function;  // once it is loaded
  int file;                 // the CPU's in-memory library
  struct Kernel *next;
} * Kernel;

typedef struct KernelStore *KernelStore;

// The CPU ignores this: its kernels loop over all their work.
typedef struct {
  PetscCount blocks;
  int threads;
  size_t shared_bytes;
} LaunchShape;

typedef struct {
  int capability;       // such as 90; 0 on the CPU
  size_t shared_bytes;  // the most that a block may have
} DeviceLimits;

// Kernel launches that are recorded once and then queued with one call, as a CUDA graph.
typedef struct Recording *Recording;

// All work goes to the main stream, but within CallOnStream. A GPU's side stream is for a halo and the cells that wait
// for it, and its kernels go first.
typedef enum { MAIN_STREAM, SIDE_STREAM } Stream;

typedef struct {
  // Fills in the device, its limits and the compiler's description.
  PetscErrorCode (*open)(CurlewBackend backend);
  PetscErrorCode (*close)(CurlewBackend backend);
  // Memory that is `host_visible` can be written by kernels and read by the host, after a mark.
  PetscErrorCode (*allocate)(CurlewBackend backend, size_t bytes, PetscBool host_visible, void **array);
  PetscErrorCode (*free)(CurlewBackend backend, PetscBool host_visible, void *array);
  PetscErrorCode (*zero)(CurlewBackend backend, void *array, size_t bytes);
  PetscErrorCode (*copy)(CurlewBackend backend, void *to, const void *from, size_t bytes);
  // Waiting returns once the work queued before the last mark is done.
  PetscErrorCode (*mark)(CurlewBackend backend);
  PetscErrorCode (*wait)(CurlewBackend backend);
  // On a compiling thread. It gives a binary or an error.
  PetscErrorCode (*compile)(CurlewBackend backend, Compilation *compilation);
  PetscErrorCode (*load)(CurlewBackend backend, const Text *binary, Kernel kernel);
  PetscErrorCode (*unload)(Kernel kernel);
  PetscErrorCode (*launch)(CurlewBackend backend, Kernel kernel, LaunchShape shape, void *arguments);
  // Only on a GPU, as is the rest.
  PetscErrorCode (*launch_prebuilt)(CurlewBackend backend, const void *function, LaunchShape shape, void *arguments[]);
  // A copy within the device or with host-visible memory, which never waits.
  PetscErrorCode (*queue_copy)(CurlewBackend backend, void *to, const void *from, size_t bytes);
  // What this stream gets from now on follows what the other holds. The side stream must first follow the main one.
  PetscErrorCode (*follow)(CurlewBackend backend, Stream follower);
  // Records what `work` launches, without running it; it may not allocate, wait or call MPI.
  PetscErrorCode (*record)(CurlewBackend backend, PetscErrorCode (*work)(void *), void *context, Recording *recording);
  PetscErrorCode (*play)(CurlewBackend backend, Recording recording);
  PetscErrorCode (*erase)(Recording recording);
} Driver;

// What a higher layer keeps with an object, for the object to destroy.
typedef struct {
  void *data;
  PetscErrorCode (*destroy)(void *data);
} Attachment;

struct CurlewBackend {
  int references;  // the handle, and each vector
  const Driver *driver;
  CurlewBackendInfo info;
  DeviceLimits limits;
  PetscBool deterministic, view_kernels;
  char cache_folder[PETSC_MAX_PATH_LEN], c_compiler[PETSC_MAX_PATH_LEN];
  Text compiler_description;  // with its options and its target, for the cache's key
  KernelStore kernels;
  void *stream, *event;
  void *side_stream, *crossing;  // made on first use, with the event by which one stream follows the other
  Attachment transports;
  PetscBool pools_memory;
  struct {
    void *buffer, *sent;  // pinned memory, made on first use, and the event of its last upload
  } stages[2];
  PetscLogEvent phase_events[CURLEW_NUM_PHASES], operator_event;
  PetscBool timing;
  double phase_start;
};

extern const Driver cpu_driver, cuda_driver;

PetscErrorCode KernelStoreCreate(KernelStore *store);
PetscErrorCode KernelStoreDestroy(CurlewBackend backend);
// Takes the source and returns at once. A lone rank releases the kernel; others hold it, see sharing.h.
PetscErrorCode KernelRequest(CurlewBackend backend, Text *source, int attempts, Kernel *kernel);
// The caller frees the list.
PetscErrorCode KernelStoreListHeld(KernelStore store, int *count, Kernel *held[]);
// Unless a held kernel has been given its binary, a thread now finds that on disk or compiles it; see Compilation.
PetscErrorCode KernelRelease(CurlewBackend backend, Kernel kernel);
// For a released kernel. Its compilation then has a binary or an error.
PetscErrorCode KernelAwaitBinary(CurlewBackend backend, Kernel kernel);
// Waits for the binary and loads it, or raises the compiler's error. A launch does this too.
PetscErrorCode KernelAwait(CurlewBackend backend, Kernel kernel);
PetscErrorCode KernelLaunch(CurlewBackend backend, Kernel kernel, LaunchShape shape, void *arguments);
// For kernels that spread `items` over their threads with FOR_ITEMS.
LaunchShape ShapeForItems(PetscCount items);

PetscErrorCode RegisterEvents(CurlewBackend backend);
// Timers do not nest.
PetscErrorCode TimerBegin(CurlewBackend backend, CurlewPhase phase);
PetscErrorCode TimerEnd(CurlewBackend backend, CurlewPhase phase);

#define CallTimed(backend, phase, call)    \
  do {                                     \
    PetscCall(TimerBegin(backend, phase)); \
    PetscCall(call);                       \
    PetscCall(TimerEnd(backend, phase));   \
  } while (0)

#define CallOnStream(backend, chosen, ...)                                   \
  do {                                                                       \
    void *const usual_ = (backend)->stream;                                  \
    if ((chosen) == SIDE_STREAM) (backend)->stream = (backend)->side_stream; \
    const PetscErrorCode outcome_ = (__VA_ARGS__);                           \
    (backend)->stream = usual_;                                              \
    PetscCall(outcome_);                                                     \
  } while (0)

// A copy of a host array in the backend's memory.
PetscErrorCode Upload(CurlewBackend backend, const void *host, size_t bytes, void *array);
// The same, but it takes the host array, from PetscMalloc, and may reuse it.
PetscErrorCode MoveToBackend(CurlewBackend backend, void *host, size_t bytes, void *array);

static inline PetscBool OnGpu(CurlewBackend backend) {
  return backend->info.type == CURLEW_CUDA;
}

static inline PetscErrorCode LogFlops(CurlewBackend backend, double flops) {
  return PetscDefined(HAVE_DEVICE) && OnGpu(backend) ? PetscLogGpuFlops(flops) : PetscLogFlops(flops);
}

// The CPU sums in a fixed order anyway.
static inline PetscBool SumsByOwner(CurlewBackend backend) {
  return backend->deterministic && OnGpu(backend);
}

static inline PetscErrorCode AttachmentDestroy(Attachment *attachment) {
  const Attachment old = *attachment;
  *attachment = (Attachment){0};
  return old.data ? old.destroy(old.data) : PETSC_SUCCESS;
}

// Clears a handle to a counted object, and leaves the function unless it was the last one.
#define ReleaseOrReturn(handle, object)                                          \
  do {                                                                           \
    *(handle) = NULL;                                                            \
    if (!(object) || --(object)->references) PetscFunctionReturn(PETSC_SUCCESS); \
  } while (0)
