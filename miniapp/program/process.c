// The first steps of the process. Nothing calls them: they come before any library is initialised.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <unistd.h>

#include "miniapp/program/device.h"
#include "miniapp/program/launcher.h"
#include "miniapp/program/pages.h"

// A profiler or a checker must be initialised before CUDA starts.
static bool IsWatched(void) {
  return getenv("LD_PRELOAD") || getenv("CUDA_INJECTION64_PATH");
}

// Such a rank runs as one of many would, with a second stream.
static bool LoopsBack(int argc, char *argv[]) {
  for (int i = 1; i < argc; i++)
    if (!strcmp(argv[i], "-loopback")) return true;
  return false;
}

// The user's own variables win. All of this only saves time, so a step that fails is passed over.
static void Prepare(int argc, char *argv[], char *environment[]) {
  // Opening the C library initialises it now. Later, that would undo the changes to the environment.
  environ = environment;
  (void)dlopen(LIBC_SO, RTLD_LAZY);
  PagesPrepare();
  (void)setenv("OPENBLAS_NUM_THREADS", "1", 0);  // ranks and their own threads fill the cores
  // Idle threads of GCC's OpenMP would spin for 10 ms, on cores that compile kernels.
  if (!getenv("OMP_WAIT_POLICY")) (void)setenv("GOMP_SPINCOUNT", "10000", 0);
  (void)setenv("NCCL_GRAPH_MIXING_SUPPORT", "0", 0);  // see TransportSetRecording
  if (!LauncherStartedOneRank() || LoopsBack(argc, argv)) return;
  // UCX takes over a second to hook mmap and CUDA for messages, and a GPU 75 ms to open queues for further streams.
  (void)setenv("UCX_MEM_EVENTS", "no", 0);
  (void)setenv("UCX_MODULES", "^cuda,gda", 0);
  (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  if (!IsWatched() && !DeviceMayBeOverridden(argc, argv)) DeviceBeginWarmUp();
}

__attribute__((section(".preinit_array"), used)) static __typeof__(Prepare) *const prepare = Prepare;
