// Classical algebraic multigrid as a solver of its own, for the set-up's side problems.
#include "solvers/multigrid/coarse/methods.h"
#include "solvers/multigrid/levels/levels.h"

PetscErrorCode CreateClassicalSolver(Sparse *matrix, KSP *ksp) {
  const PetscInt direct_size = 200;
  CurlewCycle cycle = {.backend = (*matrix)->backend};
  Hierarchy hierarchy = {.count = 1};
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(SparseComm(*matrix), ksp));
  PetscCall(PetscCalloc1(MAX_STAGES, &hierarchy.stages));
  CurlewSmoother *finest = &hierarchy.stages->smoother;
  *finest = AlgebraicSmoother();
  PetscCall(CreateStored(matrix, &finest->matrix));
  PetscCall(AddClassicalStages(&hierarchy, direct_size, false));
  PetscCall(CreateInverse(LastStage(&hierarchy)->smoother.matrix, &cycle.coarse_inverse));
  cycle.levels = hierarchy.stages;
  cycle.num_levels = hierarchy.count - 1;
  PetscCall(KSPSetOperators(*ksp, finest->matrix, finest->matrix));
  PetscCall(CurlewKSPSetFusedCG(*ksp, cycle.backend));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(CurlewPCSetMultigrid(pc, &cycle));
  PetscCall(MultigridDestroyCycle(&cycle));
  PetscFunctionReturn(PETSC_SUCCESS);
}
