#include "miniapp/solver/benchmark.h"

#include "forms/traffic.h"
#include "miniapp/program/failure.h"
#include "miniapp/program/progress.h"
#include "miniapp/study/drivers.h"

typedef struct {
  Options options;
  Report report;
} SweepPoint;

// Replaces each point with one for each value of the option in the list, if there is a list.
static PetscErrorCode Vary(const char name[], const char list[], int *count, SweepPoint **points) {
  SweepPoint *varied;
  char **values;
  int num_values;

  PetscFunctionBeginUser;
  if (!list) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscStrToArray(list, ',', &num_values, &values));
  PetscCheck(num_values > 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "A sweep needs values of %s, as in 2,4", name);
  PetscCall(PetscCalloc1((size_t)*count * num_values, &varied));
  *count *= num_values;
  for (int i = 0; i < *count; i++) {
    varied[i].options = (*points)[i / num_values].options;
    PetscCall(OptionsSetNumber(&varied[i].options, name, values[i % num_values]));
  }
  PetscCall(PetscStrToArrayDestroy(num_values, values));
  PetscCall(PetscFree(*points));
  *points = varied;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintPoint(MPI_Comm comm, const Report *report, bool first) {
  PetscFunctionBeginUser;
  if (first) PetscCall(PetscPrintf(comm, "degree      unknowns  operator GDoF/s  CG GDoF/s  us an iteration\n"));
  PetscCall(PetscPrintf(comm, "%6d %13" PetscInt64_FMT " %16.4g %10.4g %16.1f\n", report->options->degree, report->dofs,
                        ReportGdofs(report, report->operator_seconds), ReportGdofs(report, report->cg_seconds),
                        1e6 * report->cg_seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// All but the solver and its matrix go before the timing, to leave their memory to the vectors.
static PetscErrorCode TimePoint(Invocation *invocation, SweepPoint *point) {
  OperatorCheck check;
  ProblemRun run;
  double bytes;

  PetscFunctionBeginUser;
  PetscCall(RunCreate(invocation, &point->options, &point->report, &run));
  PetscCall(RunSetUp(&run, &point->report));
  CallAnnounced("checking the operator", OperatorCheckBegin(run.system, &check));
  PetscCall(FormCountBytes(run.system->form, &bytes));
  PetscCall(SystemDestroy(&run.system));
  PetscCall(ModelDestroy(&run.model));
  PetscCall(CurlewMeshDestroy(&run.mesh));
  PetscCall(Benchmark(invocation->backend, run.ksp, &check, bytes, &point->report));
  PetscCall(RunDestroy(&run, &point->report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The file is written after each point, so that one which runs out of memory or time keeps those before it. A
// wrong operator ends the sweep, and its point becomes the report.
static PetscErrorCode Sweep(Invocation *invocation, int count, SweepPoint points[], bool *passed) {
  Report *best = &points[0].report;
  json_t *sweep = json_array();

  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) PetscCall(RunCheckSize(invocation, &points[i].options));
  for (int i = 0; i < count && *passed; i++) {
    Report *report = &points[i].report;
    PetscCall(TimePoint(invocation, &points[i]));
    PetscCall(PrintPoint(invocation->comm, report, i == 0));
    PetscCall(ReportAppend(report, sweep));
    PetscCall(FindingsSet(&report->findings, "sweep", json_incref(sweep)));
    *passed = report->counts;
    if (!*passed || ReportGdofs(report, report->cg_seconds) > ReportGdofs(best, best->cg_seconds)) best = report;
    PetscCall(ReportWrite(invocation->comm, best, invocation->provenance));
  }
  json_decref(sweep);
  PetscCall(PetscPrintf(invocation->comm, "\nThe %s point:\n", *passed ? "fastest" : "wrong"));
  PetscCall(ReportPrint(invocation->comm, best));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DriveBenchmark(Invocation *invocation, const Options *options, bool *succeeded) {
  SweepPoint *points;
  int count = 1;

  PetscFunctionBeginUser;
  PetscCheck(!options->sweep_dofs_per_rank || !(options->mesh || options->box), invocation->comm, PETSC_ERR_USER_INPUT,
             "-sweep_dofs_per_rank sizes a box itself; leave out -mesh and -box");
  PetscCall(PetscNew(&points));
  points->options = *options;
  CallBlaming("-sweep_degrees", Vary("-degree", options->sweep_degrees, &count, &points));
  CallBlaming("-sweep_dofs_per_rank", Vary("-dofs_per_rank", options->sweep_dofs_per_rank, &count, &points));
  *succeeded = true;
  if (options->sweep_degrees || options->sweep_dofs_per_rank) {
    PetscCall(Sweep(invocation, count, points, succeeded));
  } else {
    PetscCall(TimePoint(invocation, points));
    PetscCall(ReportPrint(invocation->comm, &points->report));
    PetscCall(ReportWrite(invocation->comm, &points->report, invocation->provenance));
    *succeeded = points->report.counts;
  }
  for (int i = 0; i < count; i++) PetscCall(ReportDestroy(&points[i].report));
  PetscCall(PetscFree(points));
  PetscFunctionReturn(PETSC_SUCCESS);
}
