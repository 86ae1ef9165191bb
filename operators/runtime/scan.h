// Prefix sums in the backend's memory.
#pragma once

#include "runtime/launch.h"

// Sets starts[0] to starts[size], unless that is NULL. The sum and the largest count reach the host; either may be
// NULL.
PetscErrorCode ScanCounts(CurlewBackend backend, int64_t size, const int counts[], int64_t starts[], int64_t *sum,
                          int *most);
