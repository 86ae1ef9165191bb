// Launches kernels/mix_kernel.h.
#pragma once

#include "kernels/arguments.h"
#include "runtime/runtime.h"

typedef struct {
  CurlewBackend backend;
  Kernel kernels[2][MIX_KINDS];  // by whether `real` is float
} Mixer;

// The flags follow from which arrays are given, except for those in `more`.
PetscErrorCode Mix(Mixer *mixer, PetscBool single, int more, MixArguments args);
// Between doubles and a level's numbers.
PetscErrorCode MixFromDoubles(Mixer *mixer, PetscBool single, PetscCount size, const double from[], void *to);
PetscErrorCode MixToDoubles(Mixer *mixer, PetscBool single, PetscCount size, void *from, double to[]);
