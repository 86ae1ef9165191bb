#include "miniapp/solver/solve.h"

#include <math.h>

#include "miniapp/program/progress.h"
#include "miniapp/solver/measures.h"
#include "miniapp/system/load.h"

// PETSc installs it once, however many solves set it.
static PetscErrorCode Monitor(PETSC_UNUSED KSP ksp, PetscInt iteration, double norm, PETSC_UNUSED void *context) {
  static double first_norm;

  PetscFunctionBeginUser;
  if (iteration == 0) first_norm = norm;
  if (first_norm > 0) PetscCall(ProgressIterate(iteration, norm / first_norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The kernels that the first iteration compiles count as set-up.
static PetscErrorCode TimeSolve(CurlewBackend backend, KSP ksp, Vec load, Vec solution, Report *report) {
  MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
  const CurlewBackendInfo *info = CurlewBackendGetInfo(backend);
  const PetscBool timing = info->type == CURLEW_CPU || report->options->time_phases;

  PetscFunctionBeginUser;
  PetscCall(SecondsSince(comm, backend, 0, &report->setup_seconds));
  PetscCall(ProgressAnnounce("solving"));
  PetscCall(KSPMonitorSet(ksp, Monitor, NULL, NULL));
  const double start = ProgressSeconds(), kernel_start = info->kernel_seconds;
  PetscCall(CurlewBackendSetTiming(backend, timing));
  PetscCall(KrylovSolve(ksp, load, solution));
  if (timing) PetscCall(RanksStopTiming(backend, 1, &report->per_rank));
  double compiling = info->kernel_seconds - kernel_start;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &compiling, 1, MPI_DOUBLE, MPI_MAX, comm));
  PetscCall(SecondsSince(comm, backend, start + compiling, &report->solve_seconds));
  report->setup_seconds += compiling;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What rounding the solution to double precision leaves of the residual, with room for the method's own sums.
static PetscErrorCode FindRoundingResidual(Mat matrix, Vec solution, Vec work, double *norm) {
  PetscFunctionBeginUser;
  PetscCall(MatGetDiagonal(matrix, work));
  PetscCall(VecPointwiseMult(work, work, solution));
  PetscCall(VecNorm(work, NORM_2, norm));
  *norm *= 30 * PETSC_MACHINE_EPSILON;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A method's own residual may drift from the true one, or be another norm, so its word is not enough. Rounding alone
// leaves a true residual far above a tight tolerance, hence the floor. That rises, up to a limit, with a solution
// as large as a tiny beta makes it.
static PetscErrorCode JudgeConvergence(KSP ksp, Mat matrix, Vec load, Vec solution, Report *report) {
  const double slack = 100, rounding_floor = 1e-6, highest_floor = 1e-3;
  double rounding = 0, relative, absolute, load_norm, residual_norm;
  KSPConvergedReason reason;
  Vec residual;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(load, &residual));
  PetscCall(MatResidual(matrix, load, solution, residual));
  PetscCall(VecNorm(residual, NORM_2, &residual_norm));
  PetscCall(VecNorm(load, NORM_2, &load_norm));
  if (residual_norm > rounding_floor * load_norm)
    PetscCall(FindRoundingResidual(matrix, solution, residual, &rounding));
  PetscCall(VecDestroy(&residual));
  PetscCall(KSPGetTolerances(ksp, &relative, &absolute, NULL, NULL));
  PetscCall(KSPGetIterationNumber(ksp, &report->iterations));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  const bool small = residual_norm <= fmax(fmax(slack * relative, rounding_floor) * load_norm, slack * absolute) ||
                     residual_norm <= fmin(rounding, highest_floor * load_norm);
  report->residual = load_norm > 0 ? residual_norm / load_norm : residual_norm;
  report->converged = reason > 0 && small;
  report->reason = reason > 0 && !small ? "DIVERGED_TRUE_RESIDUAL" : KSPConvergedReasons[reason];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The tolerance stays relative to the load. A method that applies the preconditioner once takes no guess.
static PetscErrorCode TakeGuess(System system, KSP ksp, Vec solution) {
  PetscBool direct;
  const double *local;
  double *owned;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &direct, KSPPREONLY, KSPNONE, ""));
  if (system->guess && !direct) {
    PetscCall(VecGetArrayRead(system->guess, &local));
    PetscCall(VecGetArrayWrite(solution, &owned));
    PetscCall(PetscArraycpy(owned, local, system->space->owned));
    PetscCall(VecRestoreArrayWrite(solution, &owned));
    PetscCall(VecRestoreArrayRead(system->guess, &local));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  }
  PetscCall(VecDestroy(&system->guess));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SolveWithoutMeasures(System system, KSP ksp, Vec local, Report *report) {
  Vec solution, load;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(system->matrix, &solution, &load));
  PetscCall(ProgressAnnounce("integrating the right-hand side"));
  PetscCall(LoadAssemble(system, local, load));
  PetscCall(KrylovPrepareLoad(ksp, system, load, report));
  PetscCall(TakeGuess(system, ksp, solution));
  PetscCall(TimeSolve(system->discretization->backend, ksp, load, solution, report));
  PetscCall(JudgeConvergence(ksp, system->matrix, load, solution, report));
  PetscCall(LoadScatterSolution(system, solution, local));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Solve(System system, KSP ksp, Report *report, Vec *solution) {
  Vec local;

  PetscFunctionBeginUser;
  report->singular = system->singular;
  PetscCall(DiscretizationCreateLocalVector(system->discretization, &local));
  PetscCall(SolveWithoutMeasures(system, ksp, local, report));
  PetscCall(ProgressAnnounce("measuring the solution"));
  PetscCall(MeasureSolution(system, local, report));
  *solution = local;
  PetscFunctionReturn(PETSC_SUCCESS);
}
