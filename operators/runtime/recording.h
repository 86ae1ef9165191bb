// Kernel launches that are recorded once and then queued with one call, as a CUDA graph.
#pragma once

#include "runtime/runtime.h"

typedef struct Recording *Recording;

// On a GPU, records what `work` launches, without running it; it may not allocate, wait or communicate. On the CPU the
// recording is NULL.
PetscErrorCode RecordingCreate(CurlewBackend backend, PetscErrorCode (*work)(void *), void *context,
                               Recording *recording);
PetscErrorCode RecordingPlay(CurlewBackend backend, Recording recording);
PetscErrorCode RecordingDestroy(Recording *recording);
