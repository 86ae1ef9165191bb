// What the solvers ask of a KSP.
#pragma once

#include <curlew/solver.h>

// The limits on iterations. Multigrid that needs thousands has failed.
enum { MOST_CYCLES = 2000, MOST_ITERATIONS = 100000 };

// NULL for any other preconditioner.
PetscErrorCode KrylovGetMultigrid(KSP ksp, PC *multigrid);

// What the fused CG knew when it last stopped. The residual is NULL after any other method, or without a step.
typedef struct {
  Vec residual;    // by its recurrence
  double product;  // r . B r before the last step
} LastStep;
PetscErrorCode KrylovGetLastStep(KSP ksp, LastStep *last);

// Hears of each iteration, with its relative residual.
typedef PetscErrorCode IterationWatcher(PetscInt iteration, double residual);
// The watcher also hears of the solves that serve this one.
PetscErrorCode KrylovSetWatcher(KSP ksp, IterationWatcher *watcher);
// NULL if there is none.
PetscErrorCode KrylovGetWatcher(KSP ksp, IterationWatcher **watcher);
