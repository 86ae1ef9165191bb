#include "miniapp/multigrid/coarse/coarse.h"

#include "miniapp/multigrid/coarse/methods.h"

static PetscErrorCode ChooseLastMethod(KSP ksp, const Settings *settings, System system, const Hierarchy *hierarchy) {
  const Stage *stage = &hierarchy->stages[hierarchy->count - 1];
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(stage->matrix, &size, NULL));
  if (size <= settings->direct_size || !hierarchy->last_mesh) {
    PetscCall(UseInverse(ksp));
  } else if (system->space->family == CURLEW_H1) {
    PetscCall(UseAlgebraicMultigrid(ksp, settings));
  } else {
    PetscCall(UseAuxiliarySpaces(ksp, settings, system, hierarchy->last_mesh, stage));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(Mat matrix, KSP *ksp) {
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), ksp));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// For a solver whose matrices are on the host.
static PetscErrorCode MoveToBackend(const Level *level, KSP *ksp) {
  KSP inner = *ksp;
  Mat matrix;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(CurlewMatCreate(level->op, level->space->halo, &matrix));
  PetscCall(CreateSolver(matrix, ksp));
  PetscCall(MatDestroy(&matrix));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCWrapSolver(pc, inner));
  PetscCall(KSPDestroy(&inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseCreate(System system, const Settings *settings, const Level *level, KSP *ksp) {
  const double cycle_range = 4;
  Hierarchy hierarchy;

  PetscFunctionBeginUser;
  PetscCall(HierarchyCreate(system, settings, level, &hierarchy));
  PetscCall(CreateSolver(hierarchy.stages[0].matrix, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, "coarse_"));
  KSP last = *ksp;
  if (hierarchy.count > 1) {
    PetscCall(UseCycle(*ksp, settings, hierarchy.count, hierarchy.stages, &last));
    PetscCall(KSPSetOptionsPrefix(last, "coarsest_"));
  }
  PetscCall(ChooseLastMethod(last, settings, system, &hierarchy));
  if (hierarchy.count > 1) PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(KSPSetUp(*ksp));
  PetscCall(KSPSetUpOnBlocks(*ksp));
  if (settings->coarse_cycles > 1)
    PetscCall(UseChebyshev(*ksp, hierarchy.stages, settings->coarse_cycles, cycle_range));
  PetscCall(HierarchyDestroy(&hierarchy));
  if (system->options->deterministic) PetscCall(MoveToBackend(level, ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
