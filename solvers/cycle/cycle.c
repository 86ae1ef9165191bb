#include "solvers/cycle/cycle.h"

// Charges the time since the last call to an account, if there is one.
static PetscErrorCode Charge(Multigrid *mg, double *seconds) {
  PetscFunctionBeginUser;
  if (!mg->timed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewBackendSynchronize(mg->backend));
  const double now = MPI_Wtime();
  if (seconds && mg->cycles > 1) *seconds += now - mg->clock;  // the first cycle compiles
  mg->clock = now;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes a level's residual down through a transfer.
static PetscErrorCode Restrict(Multigrid *mg, CycleLevel *level, Distributed transfer, void *b) {
  PetscFunctionBeginUser;
  PetscCall(SmootherFindResidual(&level->smoother));
  PetscCall(Charge(mg, &level->seconds[SMOOTHING]));
  PetscCall(DistributedMultiply(transfer->transpose,
                                (Product){level->smoother.w, b, OVERWRITE, level->smoother.single, NULL}));
  PetscCall(Charge(mg, &level->seconds[TRANSFERS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Correct(Multigrid *mg, CycleLevel *level, Distributed transfer, const void *x) {
  PetscFunctionBeginUser;
  PetscCall(DistributedMultiply(transfer, (Product){x, level->smoother.x, ADD, level->smoother.single, NULL}));
  PetscCall(Charge(mg, &level->seconds[TRANSFERS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SmoothPotentials(Multigrid *mg, CycleLevel *level) {
  PetscFunctionBeginUser;
  if (!level->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Restrict(mg, level, level->gradient, level->potentials.b));
  PetscCall(Smooth(&level->potentials, PETSC_TRUE, (Boundary){0}));
  PetscCall(Charge(mg, &level->seconds[POTENTIALS]));
  PetscCall(Correct(mg, level, level->gradient, level->potentials.x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The vectors of the next level, or of the coarse solver.
typedef struct {
  PetscCount size;
  void *b, *x;
  PetscBool widens;  // they are the first in double precision
} Below;

static Below FindBelow(Multigrid *mg, int l) {
  const PetscBool widens = l + 1 == mg->num_single;
  if (l + 1 == mg->num_levels) return (Below){mg->coarse.size, mg->coarse.b, mg->coarse.x, widens};
  const Smoother *next = &mg->levels[l + 1].smoother;
  return (Below){next->size, next->b, next->x, widens};
}

static PetscErrorCode Descend(Multigrid *mg, int l, Boundary boundary) {
  CycleLevel *level = &mg->levels[l];
  const Below below = FindBelow(mg, l);

  PetscFunctionBeginUser;
  PetscCall(Smooth(&level->smoother, PETSC_TRUE, boundary));
  PetscCall(SmoothPotentials(mg, level));
  PetscCall(Restrict(mg, level, level->prolongation, below.widens ? mg->narrow : below.b));
  if (below.widens) PetscCall(MixToDoubles(mg->backend, PETSC_TRUE, below.size, mg->narrow, below.b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Ascend(Multigrid *mg, int l, Boundary boundary) {
  CycleLevel *level = &mg->levels[l];
  const Below below = FindBelow(mg, l);

  PetscFunctionBeginUser;
  if (below.widens) PetscCall(MixFromDoubles(mg->backend, PETSC_TRUE, below.size, below.x, mg->narrow));
  PetscCall(Correct(mg, level, level->prolongation, below.widens ? mg->narrow : below.x));
  PetscCall(SmoothPotentials(mg, level));
  PetscCall(Smooth(&level->smoother, PETSC_FALSE, boundary));
  PetscCall(Charge(mg, &level->seconds[SMOOTHING]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It launches the same work in every cycle after the first, since each smoother swaps its vectors an even number of
// times.
static PetscErrorCode RunLowerLevels(void *context) {
  Multigrid *mg = context;

  PetscFunctionBeginUser;
  for (int l = 1; l < mg->num_levels; l++) PetscCall(Descend(mg, l, (Boundary){0}));
  PetscCall(CoarseSolve(&mg->coarse));
  PetscCall(Charge(mg, &mg->coarse_seconds));
  for (int l = mg->num_levels - 1; l > 0; l--) PetscCall(Ascend(mg, l, (Boundary){0}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Their kernels are many and short. A recording cannot hold messages, and would hide the kernels from timers and logs.
static PetscErrorCode RecordLowerLevels(Multigrid *mg, MPI_Comm comm) {
  CurlewBackend backend = mg->backend;
  PetscMPIInt ranks;
  PetscBool logged;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscLogIsActive(&logged));
  if (OnGpu(backend) && ranks == 1 && mg->coarse.inverse && !logged && !mg->timed && !backend->timing)
    PetscCall(backend->driver->record(backend, RunLowerLevels, mg, &mg->lower_levels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// This puts the right-hand side and the solution equally far from 1, whatever the units and however far CG has come.
static double FindScale(const Multigrid *mg, double norm) {
  return norm > 0 ? sqrt(mg->levels->smoother.largest_diagonal) / norm : 1;
}

// Without z, the result stays in the finest level's x.
static PetscErrorCode RunCycle(Multigrid *mg, MPI_Comm comm, const double r[], double z[], double scale) {
  CurlewBackend backend = mg->backend;
  const size_t coarse_bytes = mg->coarse.size * sizeof(double);
  const bool replay = mg->lower_levels && !backend->timing;

  PetscFunctionBeginUser;
  mg->cycles++;
  mg->replays += replay;
  PetscCall(Charge(mg, NULL));
  PetscCall(mg->num_levels ? Descend(mg, 0, (Boundary){r, NULL, scale})
                           : CurlewCopy(backend, mg->coarse.b, r, coarse_bytes));
  PetscCall(replay ? backend->driver->play(backend, mg->lower_levels) : RunLowerLevels(mg));
  PetscCall(mg->num_levels ? Ascend(mg, 0, (Boundary){NULL, z, scale})
                           : CurlewCopy(backend, z, mg->coarse.x, coarse_bytes));
  if (mg->cycles == 1) PetscCall(RecordLowerLevels(mg, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridApply(Multigrid *mg, Vec r, Vec z) {
  PetscMemType memory;
  PetscInt size;
  const double *in;
  double norm = 0, *out;

  PetscFunctionBeginUser;
  if (mg->num_single) PetscCall(VecNorm(r, NORM_2, &norm));
  PetscCall(VecGetLocalSize(r, &size));
  PetscCall(VecGetArrayReadAndMemType(r, &in, &memory));
  PetscCall(CheckMemory(mg->backend, size, memory));
  PetscCall(VecGetArrayWriteAndMemType(z, &out, NULL));
  PetscCall(RunCycle(mg, PetscObjectComm((PetscObject)r), in, out, FindScale(mg, norm)));
  PetscCall(VecRestoreArrayWriteAndMemType(z, &out));
  PetscCall(VecRestoreArrayReadAndMemType(r, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridApplyInSingle(Multigrid *mg, MPI_Comm comm, const double r[], double norm, const float **z,
                                      double *factor) {
  const double scale = FindScale(mg, norm);

  PetscFunctionBeginUser;
  PetscCall(RunCycle(mg, comm, r, NULL, scale));
  *z = mg->levels->smoother.x;
  *factor = 1 / scale;
  PetscFunctionReturn(PETSC_SUCCESS);
}
