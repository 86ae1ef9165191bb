// Launches kernels/mix_kernel.h.
#pragma once

#include "runtime/runtime.h"

// The flags follow from which arrays are given, except for those in `more`.
PetscErrorCode Mix(CurlewBackend backend, PetscBool single, int more, MixArguments args);
// Between doubles and a level's numbers.
PetscErrorCode MixFromDoubles(CurlewBackend backend, PetscBool single, PetscCount size, const double from[], void *to);
PetscErrorCode MixToDoubles(CurlewBackend backend, PetscBool single, PetscCount size, void *from, double to[]);
