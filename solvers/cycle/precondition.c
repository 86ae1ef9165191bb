// The smoother's preconditioner in double precision, for the estimate of its eigenvalue.
#include "solvers/cycle/smoother.h"

PetscErrorCode SmootherPrecondition(Smoother *smoother, Vec r, Vec z) {
  PetscFunctionBeginUser;
  if (smoother->model_inverse) {
    PetscCall(VecPointwiseMult(smoother->model_input, smoother->model_scale, r));
    PetscCall(MatMult(smoother->given.model_inverse, smoother->model_input, z));
    PetscCall(VecPointwiseMult(z, smoother->model_scale, z));
  } else {
    PetscCall(VecPointwiseMult(z, smoother->inverse_diagonal, r));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
