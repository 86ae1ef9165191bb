#include "solvers/multigrid/plan/requests.h"

#include "parallel/matrix.h"

PetscErrorCode LevelRequestKernels(const CurlewLevel *level, bool single) {
  const int in_cycle = single ? FOR_SINGLE_PRODUCTS : FOR_PRODUCTS;
  const CurlewSmoother *const smoothers[] = {&level->smoother, &level->potentials};

  PetscFunctionBeginUser;
  for (int s = 0; s < 2; s++) {
    PetscCall(MatRequestKernels(smoothers[s]->matrix, FOR_DIAGONAL | FOR_PRODUCTS | in_cycle));
    PetscCall(MatRequestKernels(smoothers[s]->model_inverse, FOR_PRODUCTS | in_cycle));
  }
  PetscCall(MatRequestKernels(level->prolongation, in_cycle));
  PetscCall(MatRequestKernels(level->gradient, in_cycle));
  PetscFunctionReturn(PETSC_SUCCESS);
}
