#include "miniapp/solver/benchmark.h"

#include <math.h>

#include "miniapp/program/failure.h"
#include "miniapp/program/progress.h"

typedef struct {
  MPI_Comm comm;
  CurlewBackend backend;
  Mat matrix;
  KSP ksp;
  Vec input, output;
  double least_seconds;
} Testbed;

// Takes about `count` steps, and leaves there how many it took.
typedef PetscErrorCode TimedSteps(const Testbed *testbed, PetscInt *count);

static PetscErrorCode Multiply(const Testbed *testbed, PetscInt *count) {
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < *count; i++) PetscCall(MatMult(testbed->matrix, testbed->input, testbed->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A solve like any other, norms and tests included, but for a tolerance that only a tiny problem can reach.
static PetscErrorCode Iterate(const Testbed *testbed, PetscInt *count) {
  PetscFunctionBeginUser;
  PetscCall(KSPSetTolerances(testbed->ksp, 1e-100, PETSC_CURRENT, PETSC_CURRENT, *count));
  CallBlaming("the solver options", KSPSolve(testbed->ksp, testbed->input, testbed->output));
  PetscCall(KSPGetIterationNumber(testbed->ksp, count));
  PetscCheck(*count > 0, testbed->comm, PETSC_ERR_USER_INPUT,
             "There is no iteration to time: every unknown is fixed, or the operator is not positive definite");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The seconds a step in the best batch. Each batch is sized by the best so far, within the given counts.
static PetscErrorCode TimeStep(const Testbed *testbed, TimedSteps *batch, PetscInt fewest, PetscInt most,
                               double *best) {
  const double total_seconds = testbed->least_seconds, batch_seconds = total_seconds / 4;
  const int min_batches = 3;
  double spent = 0;

  PetscFunctionBeginUser;
  *best = INFINITY;
  for (int batches = 0; batches < min_batches || spent < total_seconds; batches++) {
    PetscInt count = (PetscInt)fmin(fmax(batch_seconds / *best, (double)fewest), (double)most);
    double seconds;
    PetscCallMPI(MPI_Barrier(testbed->comm));
    const double start = ProgressSeconds();
    PetscCall(batch(testbed, &count));
    PetscCall(SecondsSince(testbed->comm, testbed->backend, start, &seconds));
    *best = fmin(*best, seconds / (double)count);
    spent += seconds;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In a batch of its own, since the timers make a GPU wait.
static PetscErrorCode TimePhases(const Testbed *testbed, RankFigures *figures) {
  PetscInt count = 10;

  PetscFunctionBeginUser;
  PetscCall(CurlewBackendSetTiming(testbed->backend, PETSC_TRUE));
  PetscCall(Iterate(testbed, &count));
  PetscCall(RanksStopTiming(testbed->backend, count, figures));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WarmUp(const Testbed *testbed) {
  PetscInt count = 2;

  PetscFunctionBeginUser;
  PetscCall(VecSetRandom(testbed->input, NULL));
  PetscCall(VecShift(testbed->input, -0.5));
  PetscCall(Multiply(testbed, &count));
  PetscCall(Iterate(testbed, &count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Benchmark(CurlewBackend backend, KSP ksp, Report *report) {
  Testbed testbed = {.comm = PetscObjectComm((PetscObject)ksp), .backend = backend, .ksp = ksp};

  PetscFunctionBeginUser;
  testbed.least_seconds = report->options->benchmark_seconds;
  PetscCall(KSPGetOperators(ksp, &testbed.matrix, NULL));
  PetscCall(MatCreateVecs(testbed.matrix, &testbed.input, &testbed.output));
  CallAnnounced("warming up", WarmUp(&testbed));
  PetscCall(SecondsSince(testbed.comm, backend, 0, &report->setup_seconds));
  CallAnnounced("timing the operator", TimeStep(&testbed, Multiply, 2, 10000, &report->operator_seconds));
  CallAnnounced("timing iterations", TimeStep(&testbed, Iterate, 10, 200, &report->cg_seconds));
  CallPhase("timing their parts", TimePhases(&testbed, &report->per_rank));
  PetscCall(VecDestroy(&testbed.input));
  PetscCall(VecDestroy(&testbed.output));
  PetscFunctionReturn(PETSC_SUCCESS);
}
