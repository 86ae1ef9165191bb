// Preloaded, this shows a program four GPUs. Each rank then notes, in a file of its own, which GPU is current when MPI
// starts and when PETSc first touches one. There the run ends, since nothing is behind it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GPUS = 4 };

static int current = -1;

static void Note(const char event[]) {
  char path[4096];

  snprintf(path, sizeof path, "%s/%d.gpus", getenv("NOTES"), (int)getpid());
  FILE *file = fopen(path, "a");
  if (!file || fprintf(file, "%s %d\n", event, current) < 0 || fclose(file)) abort();
}

int cudaGetDeviceCount(int *count) {
  *count = GPUS;
  return 0;
}

int cudaSetDevice(int device) {
  current = device;
  return 0;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  __typeof__(MPI_Init_thread) *const real = dlsym(RTLD_NEXT, "MPI_Init_thread");

  Note("mpi");
  return real(argc, argv, required, provided);
}

// Waits for the other ranks, which the launcher would kill at the first exit.
int cudaSetDeviceFlags(unsigned flags) {
  int (*const finalize)(void) = dlsym(RTLD_NEXT, "MPI_Finalize");

  (void)flags;
  Note("petsc");
  _exit(finalize());
}
