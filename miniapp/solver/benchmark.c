#include "miniapp/solver/benchmark.h"

#include <math.h>

#include "miniapp/program/progress.h"

typedef struct {
  MPI_Comm comm;
  CurlewBackend backend;
  Mat matrix;
  KSP ksp;
  Vec input, output;
  double least_seconds;
} Bench;

// Takes about `count` steps, and leaves there how many it took.
typedef PetscErrorCode Batch(const Bench *bench, PetscInt *count);

static PetscErrorCode Multiply(const Bench *bench, PetscInt *count) {
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < *count; i++) PetscCall(MatMult(bench->matrix, bench->input, bench->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A solve like any other, norms and tests included, but for a tolerance that only a tiny problem can reach.
static PetscErrorCode Iterate(const Bench *bench, PetscInt *count) {
  PetscFunctionBeginUser;
  PetscCall(KSPSetTolerances(bench->ksp, 1e-100, PETSC_CURRENT, PETSC_CURRENT, *count));
  PetscCall(KrylovSolve(bench->ksp, bench->input, bench->output));
  PetscCall(KSPGetIterationNumber(bench->ksp, count));
  PetscCheck(*count > 0, bench->comm, PETSC_ERR_USER_INPUT,
             "There is no iteration to time: every unknown is fixed, or the operator is not positive definite");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeBatch(const Bench *bench, Batch *batch, PetscInt *count, double *seconds) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Barrier(bench->comm));
  const double start = ProgressSeconds();
  PetscCall(batch(bench, count));
  PetscCall(SecondsSince(bench->comm, bench->backend, start, seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The seconds a step in the best batch. Each batch is sized by the best so far, within the given counts.
static PetscErrorCode TimeStep(const Bench *bench, Batch *batch, PetscInt fewest, PetscInt most, double *best) {
  const double total_seconds = bench->least_seconds, batch_seconds = total_seconds / 4;
  const int min_batches = 3;
  double spent = 0;

  PetscFunctionBeginUser;
  *best = INFINITY;
  for (int batches = 0; batches < min_batches || spent < total_seconds; batches++) {
    PetscInt count = (PetscInt)fmin(fmax(batch_seconds / *best, (double)fewest), (double)most);
    double seconds;
    PetscCall(TimeBatch(bench, batch, &count, &seconds));
    *best = fmin(*best, seconds / (double)count);
    spent += seconds;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In a batch of its own, since the timers make a GPU wait.
static PetscErrorCode TimePhases(const Bench *bench, RankFigures *figures) {
  PetscInt count = 10;

  PetscFunctionBeginUser;
  PetscCall(CurlewBackendSetTiming(bench->backend, PETSC_TRUE));
  PetscCall(Iterate(bench, &count));
  PetscCall(RanksStopTiming(bench->backend, count, figures));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Benchmark(CurlewBackend backend, Mat matrix, KSP ksp, Report *report) {
  Bench bench = {.comm = PetscObjectComm((PetscObject)matrix), .backend = backend, .matrix = matrix, .ksp = ksp};
  PetscInt warm_up = 2;

  PetscFunctionBeginUser;
  bench.least_seconds = report->options->benchmark_seconds;
  PetscCall(MatCreateVecs(matrix, &bench.input, &bench.output));
  PetscCall(VecSetRandom(bench.input, NULL));
  PetscCall(VecShift(bench.input, -0.5));
  PetscCall(ProgressAnnounce("warming up"));
  PetscCall(Multiply(&bench, &warm_up));
  PetscCall(Iterate(&bench, &warm_up));
  PetscCall(SecondsSince(bench.comm, backend, 0, &report->setup_seconds));

  PetscCall(ProgressAnnounce("timing"));
  PetscCall(TimeStep(&bench, Multiply, 2, 10000, &report->operator_seconds));
  PetscCall(TimeStep(&bench, Iterate, 10, 200, &report->cg_seconds));
  PetscCall(TimePhases(&bench, &report->per_rank));
  PetscCall(VecDestroy(&bench.input));
  PetscCall(VecDestroy(&bench.output));
  PetscFunctionReturn(PETSC_SUCCESS);
}
