// The largest eigenvalue of a smoother's preconditioned matrix, from below.
#include <petscblaslapack.h>

#include "runtime/reduce.h"
#include "solvers/cycle/eigenvalue_kernels.h"
#include "solvers/cycle/smoother.h"

enum { STEPS = 12 };
static const double exhausted = 1e-6;  // the relative size of a vector that adds nothing to the Krylov space

typedef struct {
  double real[STEPS], imaginary[STEPS];
  PetscInt count;
} RitzValues;

// The tridiagonal matrix is that of the vectors r divided by their lengths, sqrt(r . M r).
typedef struct {
  Vec r, old, z, w;
  double diagonal[STEPS], lengths[STEPS];
} Lanczos;

// The length of r is found together with its product, so that a step waits once. Then `old` becomes the next r.
static PetscErrorCode Orthogonalise(Smoother *smoother, Lanczos *lanczos, int step) {
  LanczosArguments args = {0};
  Totals totals;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayReadAndMemType(lanczos->r, &args.r, NULL));
  PetscCall(VecGetArrayReadAndMemType(lanczos->z, &args.z, NULL));
  PetscCall(VecGetArrayReadAndMemType(lanczos->w, &args.w, NULL));
  PetscCall(VecGetArrayAndMemType(lanczos->old, &args.old, NULL));
  PetscCall(REDUCE(smoother->backend, FindLanczosProducts, smoother->size, &totals, args.r, args.z, args.w, NULL, {0}));
  PetscCallMPI(
      MPIU_Allreduce(MPI_IN_PLACE, totals.sums, 2, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)lanczos->r)));
  const double length = lanczos->lengths[step] = totals.sums[0] > 0 ? sqrt(totals.sums[0]) : 0;
  if (length > 0) {
    lanczos->diagonal[step] = totals.sums[1] / totals.sums[0];
    args.factors[0] = 1 / length;
    args.factors[1] = lanczos->diagonal[step] / length;
    args.factors[2] = step ? length / lanczos->lengths[step - 1] : 0;
    if (step + 1 < STEPS) PetscCall(PrebuiltRun(smoother->backend, &FindNextLanczosVector, smoother->size, 0, &args));
  }
  PetscCall(VecRestoreArrayAndMemType(lanczos->old, &args.old));
  PetscCall(VecRestoreArrayReadAndMemType(lanczos->w, &args.w));
  PetscCall(VecRestoreArrayReadAndMemType(lanczos->z, &args.z));
  PetscCall(VecRestoreArrayReadAndMemType(lanczos->r, &args.r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunLanczos(Smoother *smoother, Vec start, Vec work, RitzValues *ritz) {
  Lanczos lanczos = {.r = start, .old = work};
  PetscBLASInt steps, one = 1, info;
  double unused[2 * STEPS];

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(smoother->given.matrix, &lanczos.z, &lanczos.w));
  for (steps = 0; steps < STEPS; steps++) {
    PetscCall(SmootherPrecondition(smoother, lanczos.r, lanczos.z));
    PetscCall(MatMult(smoother->given.matrix, lanczos.z, lanczos.w));
    PetscCall(Orthogonalise(smoother, &lanczos, (int)steps));
    const double least = steps ? exhausted * fabs(lanczos.diagonal[0]) : 0;
    if (!(lanczos.lengths[steps] > least && isfinite(lanczos.diagonal[steps]))) break;
    Vec next = lanczos.old;
    lanczos.old = lanczos.r;
    lanczos.r = next;
  }
  PetscCall(VecDestroy(&lanczos.z));
  PetscCall(VecDestroy(&lanczos.w));
  PetscCallBLAS("LAPACKREALstev",
                LAPACKREALstev_("N", &steps, lanczos.diagonal, lanczos.lengths + 1, unused, &one, unused, &info));
  PetscCheck(!info, PETSC_COMM_SELF, PETSC_ERR_LIB, "LAPACK's stev failed with %d", (int)info);
  ritz->count = steps;
  PetscCall(PetscArraycpy(ritz->real, lanczos.diagonal, steps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyShell(PC pc, Vec r, Vec z) {
  Smoother *smoother;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &smoother));
  PetscCall(SmootherPrecondition(smoother, r, z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunArnoldi(Smoother *smoother, Vec start, Vec work, RitzValues *ritz) {
  Mat matrix = smoother->given.matrix;
  KSP ksp;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), &ksp));
  PetscCall(KSPSetOperators(ksp, matrix, matrix));
  PetscCall(KSPSetType(ksp, KSPGMRES));
  PetscCall(KSPSetTolerances(ksp, exhausted, 0, PETSC_UNLIMITED, STEPS));
  PetscCall(KSPSetComputeEigenvalues(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, smoother));
  PetscCall(PCShellSetApply(pc, ApplyShell));
  PetscCall(KSPSolve(ksp, start, work));
  PetscCall(KSPComputeEigenvalues(ksp, STEPS, ritz->real, ritz->imaginary, &ritz->count));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherEstimateEigenvalue(Smoother *smoother, Vec start, Vec work) {
  PetscBool known, symmetric = PETSC_TRUE;
  RitzValues ritz = {.count = 0};

  PetscFunctionBeginUser;
  if (smoother->model_inverse) PetscCall(VecDuplicate(work, &smoother->model_input));
  PetscCall(MatIsSymmetricKnown(smoother->given.matrix, &known, &symmetric));
  PetscCall((!known || symmetric ? RunLanczos : RunArnoldi)(smoother, start, work, &ritz));
  smoother->largest_eigenvalue = 1;  // the scaled matrix has ones on its diagonal
  for (PetscInt i = 0; i < ritz.count; i++)
    smoother->largest_eigenvalue = PetscMax(smoother->largest_eigenvalue, hypot(ritz.real[i], ritz.imaginary[i]));
  PetscCall(VecDestroy(&smoother->model_input));
  PetscFunctionReturn(PETSC_SUCCESS);
}
