// The rates of the operator and of whole Krylov iterations.
#pragma once

#include "miniapp/solver/krylov.h"

PetscErrorCode Benchmark(CurlewBackend backend, KSP ksp, Report *report);
