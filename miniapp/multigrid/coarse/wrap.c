// A solver as a preconditioner.
#include "miniapp/multigrid/coarse/coarse.h"

typedef struct {
  KSP ksp;
  Vec load, solution;
} Wrapper;

static PetscErrorCode Apply(PC pc, Vec load, Vec solution) {
  Wrapper *wrapper;
  PetscBool same_type;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &wrapper));
  PetscCall(PetscObjectObjectTypeCompare((PetscObject)load, (PetscObject)wrapper->load, &same_type));
  if (same_type) {
    PetscCall(KSPSolve(wrapper->ksp, load, solution));
  } else {
    PetscCall(VecCopy(load, wrapper->load));
    PetscCall(KSPSolve(wrapper->ksp, wrapper->load, wrapper->solution));
    PetscCall(VecCopy(wrapper->solution, solution));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode View(PC pc, PetscViewer viewer) {
  Wrapper *wrapper;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &wrapper));
  PetscCall(KSPView(wrapper->ksp, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(PC pc) {
  Wrapper *wrapper;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &wrapper));
  PetscCall(KSPDestroy(&wrapper->ksp));
  PetscCall(VecDestroy(&wrapper->load));
  PetscCall(VecDestroy(&wrapper->solution));
  PetscCall(PetscFree(wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCWrapSolver(PC pc, KSP ksp) {
  Wrapper *wrapper;
  Mat matrix;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&wrapper));
  PetscCall(PetscObjectReference((PetscObject)ksp));
  wrapper->ksp = ksp;
  PetscCall(KSPGetOperators(ksp, &matrix, NULL));
  PetscCall(MatCreateVecs(matrix, &wrapper->solution, &wrapper->load));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, wrapper));
  PetscCall(PCShellSetApply(pc, Apply));
  PetscCall(PCShellSetView(pc, View));
  PetscCall(PCShellSetDestroy(pc, Destroy));
  PetscFunctionReturn(PETSC_SUCCESS);
}
