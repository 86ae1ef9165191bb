// The rates of the operator and of whole Krylov iterations.
#pragma once

#include "miniapp/solver/krylov.h"
#include "miniapp/solver/operator_check.h"

// Ends a check that has begun. `bytes` are those of one product.
PetscErrorCode Benchmark(CurlewBackend backend, KSP ksp, OperatorCheck *check, double bytes, Report *report);
