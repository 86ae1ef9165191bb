// What a smoother must know of its matrix: the diagonal, the largest eigenvalue, and whether floats will do.
#include "multigrid/smoother.h"

static PetscErrorCode ApplyInverse(PC pc, Vec x, Vec y) {
  Vec inverse;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &inverse));
  PetscCall(VecPointwiseMult(y, inverse, x));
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
  PetscCall(Mix(smoother->mixer, PETSC_FALSE, MIX_NOISE, args));
  PetscCall(VecRestoreArrayWriteAndMemType(noise, (double **)&args.result));
  PetscCall(VecRestoreArrayReadAndMemType(smoother->inverse_diagonal, &args.source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// By Lanczos. The right-hand side is in the matrix's range, so a singular matrix does no harm.
static PetscErrorCode EstimateEigenvalue(Smoother *smoother, Vec image, Vec work) {
  const PetscInt steps = 12;
  double smallest;
  KSP ksp;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)image), &ksp));
  PetscCall(KSPSetOperators(ksp, smoother->given.matrix, smoother->given.matrix));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(ksp, 1e-6, 0, PETSC_UNLIMITED, steps));
  PetscCall(KSPSetComputeSingularValues(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, smoother->inverse_diagonal));
  PetscCall(PCShellSetApply(pc, ApplyInverse));
  PetscCall(KSPSolve(ksp, image, work));
  PetscCall(KSPComputeExtremeSingularValues(ksp, &smoother->largest_eigenvalue, &smallest));
  PetscCall(KSPDestroy(&ksp));
  // The scaled matrix has ones on its diagonal.
  smoother->largest_eigenvalue = PetscMax(smoother->largest_eigenvalue, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Replaces x by A x, computed in single precision.
static PetscErrorCode MultiplyInSingle(Smoother *smoother, Vec x) {
  CurlewBackend backend = smoother->mixer->backend;
  float *in, *out;
  double *array;

  PetscFunctionBeginUser;
  PetscCall(CurlewAllocate(backend, smoother->size * sizeof *in, &in));
  PetscCall(CurlewAllocate(backend, smoother->size * sizeof *out, &out));
  PetscCall(VecGetArrayAndMemType(x, &array, NULL));
  PetscCall(MixFromDoubles(smoother->mixer, PETSC_TRUE, smoother->size, array, in));
  PetscCall(DistributedMultiply(smoother->distributed, (Product){in, out, OVERWRITE_ZEROED, PETSC_TRUE, NULL}));
  PetscCall(MixToDoubles(smoother->mixer, PETSC_TRUE, smoother->size, out, array));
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
  PetscCall(FillWithNoise(smoother, noise));
  PetscCall(MatMult(matrix, noise, image));
  if (*single) PetscCall(TrySingle(smoother, noise, image, single));
  PetscCall(EstimateEigenvalue(smoother, image, noise));
  PetscCall(VecDestroy(&noise));
  PetscCall(VecDestroy(&image));
  PetscFunctionReturn(PETSC_SUCCESS);
}
