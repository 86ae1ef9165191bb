#include "solvers/cycle/coarse.h"

PetscErrorCode CoarseSolverCreate(const CurlewCycle *cycle, CoarseSolver *solver) {
  Mat matrix = cycle->coarse_inverse;
  Distributed product = NULL;

  PetscFunctionBeginUser;
  if (matrix) PetscCall(GetDistributed(matrix, &product));
  PetscCheck(cycle->coarse ? !matrix : product != NULL, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A cycle needs either a coarse solver, or an inverse from CurlewMatCreate or CurlewMatCreateCopy");
  PetscCall(PetscObjectReference(matrix ? (PetscObject)matrix : (PetscObject)cycle->coarse));
  *solver = (CoarseSolver){cycle->backend, matrix, cycle->coarse, .product = product};
  if (solver->ksp) PetscCall(KSPGetOperators(solver->ksp, &matrix, NULL));
  if (solver->ksp) PetscCall(MatCreateVecs(matrix, &solver->ksp_x, &solver->ksp_b));
  PetscCall(MatGetLocalSize(matrix, &solver->size, NULL));
  PetscCall(CurlewAllocate(solver->backend, solver->size * sizeof(double), &solver->b));
  PetscCall(CurlewAllocate(solver->backend, solver->size * sizeof(double), &solver->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseSolverDestroy(CoarseSolver *solver) {
  PetscFunctionBeginUser;
  if (!solver->backend) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDestroy(&solver->inverse));
  PetscCall(KSPDestroy(&solver->ksp));
  PetscCall(VecDestroy(&solver->ksp_b));
  PetscCall(VecDestroy(&solver->ksp_x));
  PetscCall(CurlewFree(solver->backend, &solver->b));
  PetscCall(CurlewFree(solver->backend, &solver->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseSolverView(const CoarseSolver *solver, PetscViewer viewer) {
  PetscInt size;

  PetscFunctionBeginUser;
  if (solver->inverse) {
    PetscCall(MatGetSize(solver->inverse, &size, NULL));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  inverse: %" PetscInt_FMT " unknowns\n", size));
  } else {
    PetscCall(PetscViewerASCIIPushTab(viewer));
    PetscCall(KSPView(solver->ksp, viewer));
    PetscCall(PetscViewerASCIIPopTab(viewer));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseSolve(CoarseSolver *solver) {
  const size_t bytes = solver->size * sizeof(double);
  const double *x;
  double *b;

  PetscFunctionBeginUser;
  if (solver->inverse) {
    PetscCall(DistributedMultiply(solver->product, (Product){.x = solver->b, .y = solver->x}));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(VecGetArrayWriteAndMemType(solver->ksp_b, &b, NULL));
  PetscCall(CurlewCopy(solver->backend, b, solver->b, bytes));
  PetscCall(VecRestoreArrayWriteAndMemType(solver->ksp_b, &b));
  PetscCall(KSPSolve(solver->ksp, solver->ksp_b, solver->ksp_x));
  PetscCall(VecGetArrayReadAndMemType(solver->ksp_x, &x, NULL));
  PetscCall(CurlewCopy(solver->backend, solver->x, x, bytes));
  PetscCall(VecRestoreArrayReadAndMemType(solver->ksp_x, &x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
