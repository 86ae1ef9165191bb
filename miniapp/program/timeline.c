#include "miniapp/program/timeline.h"

#include "operators/runtime/phases.h"

enum { HEADING_WIDTH = 14, NAME_WIDTH = 48, INDENT = 2 };

static PetscErrorCode PrintRow(MPI_Comm comm, int indent, const char name[], double seconds, int calls) {
  PetscFunctionBeginUser;
  PetscCall(PetscPrintf(comm, "%*s%-*s %8.3f", HEADING_WIDTH + indent, "", NAME_WIDTH - indent, name, seconds));
  PetscCall(calls > 1 ? PetscPrintf(comm, "  %d times\n", calls) : PetscPrintf(comm, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintInner(MPI_Comm comm, const Phase *outer, int indent) {
  const double least_shown = 5e-4;
  double rest = outer->seconds;

  PetscFunctionBeginUser;
  for (const Phase *phase = outer->first_inner; phase; phase = phase->next) {
    if (phase->seconds < least_shown) continue;
    PetscCall(PrintRow(comm, indent, phase->name, phase->seconds, phase->calls));
    PetscCall(PrintInner(comm, phase, indent + INDENT));
    rest -= phase->seconds;
  }
  if (rest >= least_shown && rest < outer->seconds) PetscCall(PrintRow(comm, indent, "the rest", rest, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimelinePrint(MPI_Comm comm, bool table) {
  const Phase *run = PhasesGetRoot();
  Phase longest = {.name = ""};

  PetscFunctionBeginUser;
  for (const Phase *phase = run->first_inner; phase; phase = phase->next) {
    if (phase->seconds > longest.seconds) longest = *phase;
  }
  PetscCall(PetscPrintf(comm, "Run           %.3f s since the launch, %.3f s of it %s\n", run->seconds, longest.seconds,
                        longest.name));
  if (table) PetscCall(PrintInner(comm, run, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *DescribeInner(const Phase *outer) {
  json_t *list = json_array();
  for (const Phase *phase = outer->first_inner; phase; phase = phase->next) {
    json_t *row = json_pack("{ss sf si so}", "name", phase->name, "seconds", phase->seconds, "calls", phase->calls,
                            "phases", DescribeInner(phase));
    if (!json_array_append_new(list, row)) continue;
    json_decref(list);
    return NULL;
  }
  return list;
}

json_t *TimelineDescribe(void) {
  const Phase *run = PhasesGetRoot();
  return json_pack("{sf so}", "run_seconds", run->seconds, "phases", DescribeInner(run));
}
