// Where operators run, and arrays in that place's memory.
#pragma once

#include <petscvec.h>

typedef enum { CURLEW_CPU, CURLEW_CUDA } CurlewBackendType;

// CURLEW_DEVICE is the backend's own memory, which for the CPU backend is the host's.
typedef enum { CURLEW_HOST, CURLEW_DEVICE } CurlewMemory;

// Work is queued in order and may finish after a call returns; a copy to the host waits for it.
// A backend must outlive the objects made on it.
typedef struct CurlewBackend *CurlewBackend;

// Running kernels, exchanging the halo, and the fused CG's sums over ranks. Each is also an event of PETSc's log.
typedef enum { CURLEW_IN_KERNELS, CURLEW_IN_HALO, CURLEW_IN_REDUCTIONS, CURLEW_NUM_PHASES } CurlewPhase;

// The texts are empty on the CPU.
typedef struct {
  int number;         // among those that this process sees
  char uuid[33];      // the same in all processes
  char versions[64];  // of CUDA's runtime and driver
} CurlewGpu;

typedef struct {
  CurlewBackendType type;
  char device[256];       // the processor's name
  int kernels_compiled;   // by this process
  int kernels_loaded;     // compiled or found in the disk cache
  double kernel_seconds;  // spent on both
  CurlewGpu gpu;
  double phase_seconds[CURLEW_NUM_PHASES];  // see CurlewBackendSetTiming
} CurlewBackendInfo;

// Gives NULL if a CUDA backend can be made, else a phrase that says why not.
const char *CurlewWhyNoCuda(void);

// CUDA uses PETSc's device and stream. Reads the options -kernel_cache DIR, -kernel_cc COMPILER and -kernel_view.
PetscErrorCode CurlewBackendCreate(CurlewBackendType type, CurlewBackend *backend);
PetscErrorCode CurlewBackendDestroy(CurlewBackend *backend);
const CurlewBackendInfo *CurlewBackendGetInfo(CurlewBackend backend);

// Makes later applications repeat bit for bit, by summing in a fixed order instead of with atomics.
PetscErrorCode CurlewBackendSetDeterministic(CurlewBackend backend, PetscBool deterministic);
PetscErrorCode CurlewBackendSynchronize(CurlewBackend backend);
// Starts the timers of the phases from zero, or stops them. While they run, a GPU is waited for around every phase.
PetscErrorCode CurlewBackendSetTiming(CurlewBackend backend, PetscBool timing);

// Zeroed memory of the backend. `array` is the address of a pointer, as for PetscMalloc.
PetscErrorCode CurlewAllocate(CurlewBackend backend, size_t bytes, void *array);
PetscErrorCode CurlewFree(CurlewBackend backend, void *array);
PetscErrorCode CurlewZero(CurlewBackend backend, void *array, size_t bytes);
// Either side may be on the host or the device.
PetscErrorCode CurlewCopy(CurlewBackend backend, void *to, const void *from, size_t bytes);

// A vector whose VecGetArrayAndMemType gives the backend's memory. Norms, dot products and sums of such vectors run
// there; they do not mix with vectors in another memory.
PetscErrorCode CurlewVecCreate(CurlewBackend backend, MPI_Comm comm, PetscInt local_size, Vec *vec);
