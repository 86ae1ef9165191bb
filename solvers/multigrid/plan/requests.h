// Asks for a cycle's kernels as its parts are made, so that all are compiled side by side.
#pragma once

#include <curlew/multigrid.h>

// For those of its matrices that are there, and are matrix-free.
PetscErrorCode LevelRequestKernels(const CurlewLevel *level, bool single);
