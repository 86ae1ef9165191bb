// In a job of several ranks, a kernel that is asked for is held until its rank shares or launches it. Only a launch
// makes the rank find the binary by itself, so share just before the first one, when the most has been asked for.
#pragma once

#include <curlew/backend.h>

// Collective. Of the ranks that hold the same kernel, one reads it from the cache or compiles it, for all. They may
// hold any kernels, or none.
PetscErrorCode KernelsShare(CurlewBackend backend, MPI_Comm comm);
