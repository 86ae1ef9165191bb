// Chebyshev iteration with an estimate of the largest eigenvalue. PETSc's own starts from plain noise, and so misses
// the regions and the curls that carry a millionth of its energy.
#include "miniapp/multigrid/coarse/methods.h"

PetscErrorCode CreateInverseDiagonal(Mat matrix, Vec *inverse) {
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, inverse, NULL));
  PetscCall(MatGetDiagonal(matrix, *inverse));
  PetscCall(VecReciprocal(*inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// With the same energy in each unknown.
static PetscErrorCode CreateNoise(Mat matrix, Vec *noise) {
  Vec scale;

  PetscFunctionBeginUser;
  PetscCall(CreateInverseDiagonal(matrix, &scale));
  PetscCall(VecSqrtAbs(scale));
  PetscCall(VecDuplicate(scale, noise));
  PetscCall(VecSetRandom(*noise, NULL));
  PetscCall(VecShift(*noise, -0.5));
  PetscCall(VecPointwiseMult(*noise, *noise, scale));
  PetscCall(VecDestroy(&scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateEstimator(KSP ksp, Mat matrix, PetscInt steps, KSP *estimator) {
  PetscBool known, symmetric;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(MatIsSymmetricKnown(matrix, &known, &symmetric));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)ksp), estimator));
  PetscCall(KSPSetOptionsPrefix(*estimator, "multigrid_estimate_"));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(KSPSetPC(*estimator, pc));
  PetscCall(KSPSetType(*estimator, known && symmetric ? KSPCG : KSPGMRES));
  if (known && symmetric) PetscCall(KSPSetNormType(*estimator, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(*estimator, 1e-6, 0, PETSC_UNLIMITED, steps));
  PetscCall(KSPSetComputeEigenvalues(*estimator, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Raises `largest` to the estimate.
static PetscErrorCode EstimateLargest(KSP ksp, const Stage *stage, double *largest) {
  enum { STEPS = 12 };
  double real[STEPS], imaginary[STEPS];
  PetscInt count;
  Vec x, load;
  KSP estimator;

  PetscFunctionBeginUser;
  PetscCall(CreateNoise(stage->matrix, &x));
  if (stage->gradient) {
    Vec potential;
    PetscCall(CreateNoise(stage->potentials, &potential));
    PetscCall(MatMultAdd(stage->gradient, potential, x, x));
    PetscCall(VecDestroy(&potential));
  }
  PetscCall(VecDuplicate(x, &load));
  PetscCall(MatMult(stage->matrix, x, load));
  PetscCall(CreateEstimator(ksp, stage->matrix, STEPS, &estimator));
  PetscCall(KSPSolve(estimator, load, x));
  PetscCall(KSPComputeEigenvalues(estimator, STEPS, real, imaginary, &count));
  for (PetscInt i = 0; i < count; i++) *largest = PetscMax(*largest, hypot(real[i], imaginary[i]));
  PetscCall(KSPDestroy(&estimator));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UseChebyshev(KSP ksp, const Stage *stage, PetscInt steps, double range) {
  const double margin = 1.1;
  double largest = 1;

  PetscFunctionBeginUser;
  PetscCall(EstimateLargest(ksp, stage, &largest));
  PetscCall(KSPSetType(ksp, KSPCHEBYSHEV));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_NONE));
  PetscCall(KSPSetConvergenceTest(ksp, KSPConvergedSkip, NULL, NULL));
  PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, steps));
  PetscCall(KSPChebyshevSetEigenvalues(ksp, margin * largest, margin * largest / range));
  PetscFunctionReturn(PETSC_SUCCESS);
}
