// What the solvers ask of a KSP.
#pragma once

#include <curlew/solver.h>

// The limits on iterations. Multigrid that needs thousands has failed.
enum { MOST_CYCLES = 2000, MOST_ITERATIONS = 100000 };

// NULL for any other preconditioner.
PetscErrorCode KrylovGetMultigrid(KSP ksp, PC *multigrid);

// Hears of each iteration, with its relative residual.
typedef PetscErrorCode IterationWatcher(PetscInt iteration, double residual);
// The watcher also hears of the solves that serve this one.
PetscErrorCode KrylovSetWatcher(KSP ksp, IterationWatcher *watcher);
// NULL if there is none.
PetscErrorCode KrylovGetWatcher(KSP ksp, IterationWatcher **watcher);
