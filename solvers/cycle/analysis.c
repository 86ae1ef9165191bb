// What a smoother must know of its matrix: the diagonal, the largest eigenvalue, and whether floats will do.
#include "solvers/cycle/smoother.h"

// The smoother's preconditioner, on PETSc's vectors.
static PetscErrorCode Precondition(PC pc, Vec x, Vec y) {
  const Smoother *smoother;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &smoother));
  if (smoother->model_inverse) {
    PetscCall(VecPointwiseMult(smoother->model_input, smoother->model_scale, x));
    PetscCall(MatMult(smoother->given.model_inverse, smoother->model_input, y));
    PetscCall(VecPointwiseMult(y, smoother->model_scale, y));
  } else {
    PetscCall(VecPointwiseMult(y, smoother->inverse_diagonal, x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each unknown gets about the same energy, however the coefficients vary.
static PetscErrorCode FillWithNoise(Smoother *smoother, Vec noise) {
  MixArguments args = {.size = smoother->size, .factors[2] = 1};
  PetscInt first;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(noise, &first, NULL));
  args.seed = first;
  PetscCall(VecGetArrayReadAndMemType(smoother->inverse_diagonal, &args.source, NULL));
  PetscCall(VecGetArrayWriteAndMemType(noise, (double **)&args.result, NULL));
  PetscCall(Mix(smoother->backend, PETSC_FALSE, MIX_NOISE, args));
  PetscCall(VecRestoreArrayWriteAndMemType(noise, (double **)&args.result));
  PetscCall(VecRestoreArrayReadAndMemType(smoother->inverse_diagonal, &args.source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateEstimator(Smoother *smoother, PetscInt steps, KSP *ksp) {
  Mat matrix = smoother->given.matrix;
  PetscBool known, symmetric = PETSC_TRUE;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(MatIsSymmetricKnown(matrix, &known, &symmetric));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), ksp));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscCall(KSPSetType(*ksp, !known || symmetric ? KSPCG : KSPGMRES));
  if (!known || symmetric) PetscCall(KSPSetNormType(*ksp, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(*ksp, 1e-6, 0, PETSC_UNLIMITED, steps));
  PetscCall(KSPSetComputeEigenvalues(*ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, smoother));
  PetscCall(PCShellSetApply(pc, Precondition));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// By Lanczos or Arnoldi. The right-hand side is in the matrix's range, so a singular matrix does no harm.
static PetscErrorCode EstimateEigenvalue(Smoother *smoother, Vec image, Vec work) {
  enum { STEPS = 12 };
  double real[STEPS], imaginary[STEPS];
  PetscInt count;
  KSP ksp;

  PetscFunctionBeginUser;
  if (smoother->model_inverse) PetscCall(VecDuplicate(work, &smoother->model_input));
  PetscCall(CreateEstimator(smoother, STEPS, &ksp));
  PetscCall(KSPSolve(ksp, image, work));
  PetscCall(KSPComputeEigenvalues(ksp, STEPS, real, imaginary, &count));
  smoother->largest_eigenvalue = 1;  // the scaled matrix has ones on its diagonal
  for (PetscInt i = 0; i < count; i++)
    smoother->largest_eigenvalue = PetscMax(smoother->largest_eigenvalue, hypot(real[i], imaginary[i]));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&smoother->model_input));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Replaces x by A x, computed in single precision.
static PetscErrorCode MultiplyInSingle(Smoother *smoother, Vec x) {
  CurlewBackend backend = smoother->backend;
  float *in, *out;
  double *array;

  PetscFunctionBeginUser;
  PetscCall(CurlewAllocate(backend, smoother->size * sizeof *in, &in));
  PetscCall(CurlewAllocate(backend, smoother->size * sizeof *out, &out));
  PetscCall(VecGetArrayAndMemType(x, &array, NULL));
  PetscCall(MixFromDoubles(smoother->backend, PETSC_TRUE, smoother->size, array, in));
  PetscCall(DistributedMultiply(smoother->distributed, (Product){in, out, OVERWRITE_ZEROED, PETSC_TRUE, NULL}));
  PetscCall(MixToDoubles(smoother->backend, PETSC_TRUE, smoother->size, out, array));
  PetscCall(VecRestoreArrayAndMemType(x, &array));
  PetscCall(CurlewFree(backend, &in));
  PetscCall(CurlewFree(backend, &out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Floats reach 1e38. A diagonal within 1e30 leaves room for the vectors, and a trial product shows whether anything
// inside the kernel overflows or cancels, as the volume of a tiny cell may. This overwrites `noise`.
static PetscErrorCode TrySingle(Smoother *smoother, Vec noise, Vec image, PetscBool *single) {
  const double range = 1e30, tolerance = 1e-4;
  double largest_inverse, error, sum;

  PetscFunctionBeginUser;
  PetscCall(VecNorm(smoother->inverse_diagonal, NORM_INFINITY, &largest_inverse));
  *single = smoother->largest_diagonal < range && largest_inverse < range;
  if (!*single) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MultiplyInSingle(smoother, noise));
  PetscCall(VecAXPY(noise, -1, image));
  PetscCall(VecPointwiseMult(noise, noise, noise));
  PetscCall(VecPointwiseMult(noise, noise, smoother->inverse_diagonal));
  PetscCall(VecNorm(noise, NORM_1, &sum));  // a maximum may pass over a NaN
  PetscCall(VecNorm(noise, NORM_INFINITY, &error));
  *single = !PetscIsInfOrNanReal(sum) && error < tolerance * tolerance;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherAnalyse(Smoother *smoother, PetscBool *single) {
  Mat matrix = smoother->given.matrix;
  Vec noise, image;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, &noise, &image));
  PetscCall(VecDuplicate(image, &smoother->inverse_diagonal));
  PetscCall(MatGetDiagonal(matrix, smoother->inverse_diagonal));
  PetscCall(VecNorm(smoother->inverse_diagonal, NORM_INFINITY, &smoother->largest_diagonal));
  PetscCall(VecReciprocal(smoother->inverse_diagonal));
  if (smoother->model_inverse) {
    PetscCall(VecPointwiseMult(smoother->model_scale, smoother->model_scale, smoother->inverse_diagonal));
    PetscCall(VecSqrtAbs(smoother->model_scale));
  }
  PetscCall(FillWithNoise(smoother, noise));
  PetscCall(MatMult(matrix, noise, image));
  if (*single) PetscCall(TrySingle(smoother, noise, image, single));
  PetscCall(EstimateEigenvalue(smoother, image, noise));
  PetscCall(VecDestroy(&noise));
  PetscCall(VecDestroy(&image));
  PetscFunctionReturn(PETSC_SUCCESS);
}
