#include "miniapp/solver/krylov.h"

#include <petsc/private/kspimpl.h>

#include "miniapp/multigrid/compatibility.h"
#include "miniapp/multigrid/multigrid.h"
#include "miniapp/program/arguments.h"
#include "miniapp/program/failure.h"
#include "miniapp/program/progress.h"

// Unless the user chose a norm, or the method cannot measure this one on the side that the user chose.
static PetscErrorCode PreferUnpreconditionedNorm(KSP ksp) {
  const PetscInt *sides = ksp->normsupporttable[KSP_NORM_UNPRECONDITIONED];
  PetscBool chosen;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_norm_type", &chosen));
  const bool able = ksp->pc_side_set == PC_SIDE_DEFAULT ? sides[PC_LEFT] || sides[PC_RIGHT] : sides[ksp->pc_side_set];
  if (chosen || !able) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetPCSide(ksp, ksp->pc_side_set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Holds the name until there is a system to build the levels from.
static PetscErrorCode CreatePlaceholder(PETSC_UNUSED PC pc) {
  return PETSC_SUCCESS;
}

PetscErrorCode KrylovCreate(MPI_Comm comm, CurlewBackend backend, PCType preconditioner, KSP *ksp) {
  // On ill-conditioned problems CG's residual climbs far before it falls, hence the wide bound on divergence.
  const double relative = 1e-8, absolute = 0, divergence = 1e10;
  const PetscInt max_iterations = 100000;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(comm, ksp));
  PetscCall(CurlewKSPSetFusedCG(*ksp, backend));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCRegister(PCCURLEWMG, CreatePlaceholder));
  PetscCall(PCSetType(pc, preconditioner));
  PetscCall(KSPSetTolerances(*ksp, relative, absolute, divergence, max_iterations));
  FailureBlame("the solver options");
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(PreferUnpreconditionedNorm(*ksp));
  FailureBlame(NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NeedsEntries(PC pc, bool *needs) {
  PetscBool none, jacobi;
  PCJacobiType kind = PC_JACOBI_DIAGONAL;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCNONE, &none));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCJACOBI, &jacobi));
  if (jacobi) PetscCall(PCJacobiGetType(pc, &kind));
  *needs = !none && !(jacobi && kind == PC_JACOBI_DIAGONAL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Defaults that depend on the system. Multigrid that needs thousands of iterations has failed.
static PetscErrorCode AdaptMethod(KSP ksp, System system, bool multigrid) {
  const PetscInt most_cycles = 2000, restart = 100;
  PetscBool chosen;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_max_it", &chosen));
  if (multigrid && !chosen) PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, most_cycles));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_type", &chosen));
  if (chosen || system->symmetric || system->options->benchmark) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPSetType(ksp, KSPGMRES));
  PetscCall(KSPGMRESSetRestart(ksp, restart));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(PreferUnpreconditionedNorm(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The first application still compiles kernels, packs indices, and for Jacobi fetches the diagonal.
static PetscErrorCode ApplyOnce(PC pc, Mat matrix) {
  Vec x, y;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, &x, &y));
  PetscCall(VecZeroEntries(x));
  PetscCall(PCApply(pc, x, y));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovSetUp(KSP ksp, System system, Report *report) {
  Mat assembled = NULL;
  KSPType ksp_type;
  PCType pc_type;
  PC pc;
  bool needs_entries = false;

  PetscFunctionBeginUser;
  const double start = ProgressSeconds();
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGetType(pc, &pc_type));
  PetscCall(PetscStrncpy(report->pc, pc_type, sizeof report->pc));
  const bool multigrid = !strcmp(pc_type, PCCURLEWMG);
  if (!multigrid) PetscCall(NeedsEntries(pc, &needs_entries));
  if (needs_entries) PetscCall(SystemAssemble(system, &assembled));
  PetscCall(KSPSetOperators(ksp, system->matrix, assembled ? assembled : system->matrix));
  PetscCall(MatDestroy(&assembled));
  PetscCall(ProgressAnnounce("setting up the solver"));
  FailureBlame("the solver options");
  PetscCall(AdaptMethod(ksp, system, multigrid));
  if (multigrid) PetscCall(PCSetType(pc, PCNONE));
  if (multigrid) PetscCall(MultigridSetUp(pc, system));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPSetUpOnBlocks(ksp));
  if (!system->options->benchmark) PetscCall(ApplyOnce(pc, system->matrix));
  FailureBlame(NULL);
  PetscCall(ArgumentsRefuseUnused(PetscObjectComm((PetscObject)ksp), true));

  PetscCall(KSPGetType(ksp, &ksp_type));
  PetscCall(PetscStrncpy(report->ksp, ksp_type, sizeof report->ksp));
  PetscCall(SecondsSince(PetscObjectComm((PetscObject)ksp), system->discretization->backend, start,
                         &report->solver_setup_seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A source that was derived from -exact is compatible already. Other preconditioners may be too weak to project with.
PetscErrorCode KrylovPrepareLoad(KSP ksp, System system, Vec load, Report *report) {
  const bool suitable = !strcmp(report->pc, PCCURLEWMG);

  PetscFunctionBeginUser;
  if (!system->singular || !system->symmetric || system->model->derived_source || !suitable)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ProgressAnnounce("checking that the source is compatible"));
  PetscCall(MakeCompatible(system, ksp, load, &report->incompatible));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovSolve(KSP ksp, Vec load, Vec solution) {
  PetscFunctionBeginUser;
  FailureBlame("the solver options");
  PetscCall(KSPSolve(ksp, load, solution));
  FailureBlame(NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SecondsSince(MPI_Comm comm, CurlewBackend backend, double start, double *seconds) {
  PetscFunctionBeginUser;
  PetscCall(CurlewBackendSynchronize(backend));
  *seconds = ProgressSeconds() - start;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
