// Launches mix_kernels.h.
#pragma once

#include "runtime/runtime.h"
#include "solvers/cycle/mix.h"

PetscErrorCode Mix(CurlewBackend backend, PetscBool single, int flags, MixArguments args);
// Between doubles and a level's numbers.
PetscErrorCode MixFromDoubles(CurlewBackend backend, PetscBool single, PetscCount size, const double from[], void *to);
PetscErrorCode MixToDoubles(CurlewBackend backend, PetscBool single, PetscCount size, void *from, double to[]);
