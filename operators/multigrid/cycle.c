#include "multigrid/cycle.h"

#include <petsctime.h>

// Charges the time since the last call to an account, if there is one.
static PetscErrorCode Charge(Multigrid *mg, double *seconds) {
  PetscLogDouble now;

  PetscFunctionBeginUser;
  if (!mg->timed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewBackendSynchronize(mg->mixer.backend));
  PetscCall(PetscTime(&now));
  if (seconds && mg->cycles > 1) *seconds += now - mg->clock;  // the first cycle compiles
  mg->clock = now;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes a level's residual down through a transfer.
static PetscErrorCode Restrict(Multigrid *mg, Level *level, const ShellMatrix *transfer, void *b) {
  PetscFunctionBeginUser;
  PetscCall(SmootherFindResidual(&level->smoother));
  PetscCall(Charge(mg, &level->seconds[SMOOTHING]));
  PetscCall(DistributedMultiply(transfer->transpose, (Product){level->smoother.w, b, OVERWRITE, mg->single, NULL}));
  PetscCall(Charge(mg, &level->seconds[TRANSFERS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Correct(Multigrid *mg, Level *level, const ShellMatrix *transfer, const void *x) {
  PetscFunctionBeginUser;
  PetscCall(DistributedMultiply(transfer->forward, (Product){x, level->smoother.x, ADD, mg->single, NULL}));
  PetscCall(Charge(mg, &level->seconds[TRANSFERS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SmoothPotentials(Multigrid *mg, Level *level) {
  PetscFunctionBeginUser;
  if (!level->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Restrict(mg, level, level->gradient, level->potentials.b));
  PetscCall(Smooth(&level->potentials, PETSC_TRUE, (Boundary){0}));
  PetscCall(Charge(mg, &level->seconds[POTENTIALS]));
  PetscCall(Correct(mg, level, level->gradient, level->potentials.x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveCoarse(Multigrid *mg) {
  const double *x;
  double *b;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayWriteAndMemType(mg->coarse_b, &b, NULL));
  PetscCall(MixToDoubles(&mg->mixer, mg->single, mg->coarse_size, mg->coarse_numbers, b));
  PetscCall(VecRestoreArrayWriteAndMemType(mg->coarse_b, &b));
  PetscCall(KSPSolve(mg->coarse, mg->coarse_b, mg->coarse_x));
  PetscCall(VecGetArrayReadAndMemType(mg->coarse_x, &x, NULL));
  PetscCall(MixFromDoubles(&mg->mixer, mg->single, mg->coarse_size, x, mg->coarse_numbers));
  PetscCall(VecRestoreArrayReadAndMemType(mg->coarse_x, &x));
  PetscCall(Charge(mg, &mg->coarse_seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunCycle(Multigrid *mg, const double r[], double z[], double scale) {
  Level *const last = mg->levels + mg->num_levels - 1;

  PetscFunctionBeginUser;
  for (Level *level = mg->levels; level <= last; level++) {
    PetscCall(Smooth(&level->smoother, PETSC_TRUE, (Boundary){level == mg->levels ? r : NULL, NULL, scale}));
    PetscCall(SmoothPotentials(mg, level));
    PetscCall(Restrict(mg, level, level->prolongation, level < last ? level[1].smoother.b : mg->coarse_numbers));
  }
  PetscCall(SolveCoarse(mg));
  for (int l = mg->num_levels - 1; l >= 0; l--) {
    Level *level = &mg->levels[l];
    PetscCall(Correct(mg, level, level->prolongation, level < last ? level[1].smoother.x : mg->coarse_numbers));
    PetscCall(SmoothPotentials(mg, level));
    PetscCall(Smooth(&level->smoother, PETSC_FALSE, (Boundary){NULL, l ? NULL : z, scale}));
    PetscCall(Charge(mg, &level->seconds[SMOOTHING]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridApply(Multigrid *mg, Vec r, Vec z) {
  PetscMemType memory;
  const double *in;
  double norm = 0, *out;

  PetscFunctionBeginUser;
  mg->cycles++;
  PetscCall(Charge(mg, NULL));
  // This puts the right-hand side and the solution equally far from 1, whatever the units and however far CG has come.
  if (mg->single) PetscCall(VecNorm(r, NORM_2, &norm));
  const double scale = norm > 0 ? sqrt(mg->levels->smoother.largest_diagonal) / norm : 1;
  PetscCall(VecGetArrayReadAndMemType(r, &in, &memory));
  PetscCall(CheckMemory(mg->mixer.backend, (PetscInt)mg->levels->smoother.size, memory));
  PetscCall(VecGetArrayWriteAndMemType(z, &out, NULL));
  PetscCall(RunCycle(mg, in, out, scale));
  PetscCall(VecRestoreArrayWriteAndMemType(z, &out));
  PetscCall(VecRestoreArrayReadAndMemType(r, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}
