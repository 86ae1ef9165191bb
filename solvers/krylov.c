#include "solvers/krylov.h"

#include <petsc/private/kspimpl.h>

static const char watcher_key[] = "CurlewWatcher_C";

PetscErrorCode CurlewKSPCreate(MPI_Comm comm, CurlewBackend backend, KSP *ksp) {
  // On ill-conditioned problems CG's residual climbs far before it falls, hence the wide bound on divergence.
  const double relative = 1e-8, absolute = 0, divergence = 1e10;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(comm, ksp));
  PetscCall(CurlewKSPSetFusedCG(*ksp, backend));
  PetscCall(KSPSetTolerances(*ksp, relative, absolute, divergence, MOST_CYCLES));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(CurlewPCSetMultigridSettings(pc, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovGetMultigrid(KSP ksp, PC *multigrid) {
  PetscBool matches;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, multigrid));
  PetscCall(PetscObjectTypeCompare((PetscObject)*multigrid, PCCURLEWMG, &matches));
  if (!matches) *multigrid = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovGetWatcher(KSP ksp, IterationWatcher **watcher) {
  return PetscObjectQueryFunction((PetscObject)ksp, watcher_key, watcher);
}

static PetscErrorCode Monitor(KSP ksp, PetscInt iteration, double norm, PETSC_UNUSED void *context) {
  IterationWatcher *watcher;

  PetscFunctionBeginUser;
  PetscCall(KrylovGetWatcher(ksp, &watcher));
  if (iteration > 0 && ksp->rnorm0 > 0) PetscCall(watcher(iteration, norm / ksp->rnorm0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovSetWatcher(KSP ksp, IterationWatcher *watcher) {
  PetscFunctionBeginUser;
  if (!watcher) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, watcher_key, watcher));
  PetscCall(KSPMonitorSet(ksp, Monitor, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
