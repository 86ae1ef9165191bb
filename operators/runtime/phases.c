#include "runtime/phases.h"

#include <time.h>

static Phase root = {.name = "run", .calls = 1}, *current = &root;
static CurlewBackend awaited;

static double ReadClock(clockid_t clock) {
  struct timespec now = {0};

  (void)clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The loader and the libraries' constructors keep the main thread busy, so its CPU time is the time since the launch.
void PhasesStart(void) {
  static Phase loading = {.name = "loading the program", .calls = 1, .parent = &root};

  loading.seconds = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  root.entered = ReadClock(CLOCK_MONOTONIC) - loading.seconds;
  root.first_inner = &loading;
}

const Phase *PhasesGetRoot(void) {
  root.seconds = ReadClock(CLOCK_MONOTONIC) - root.entered;
  return &root;
}

void PhasesWaitFor(CurlewBackend backend) {
  awaited = backend;
}

// The tree outlives PETSc, which may also start again, so its memory is not PETSc's and the event is found anew.
PetscErrorCode PhaseEnter(const char name[]) {
  Phase **place = &current->first_inner;
  char event_name[96];

  while (*place && strcmp((*place)->name, name) != 0) place = &(*place)->next;
  if (!*place) {
    *place = malloc(sizeof **place);
    PetscCheck(*place, PETSC_COMM_SELF, PETSC_ERR_MEM, "No room for a phase");
    **place = (Phase){.name = name, .parent = current};
  }
  if (awaited) PetscCall(CurlewBackendSynchronize(awaited));
  current = *place;
  current->calls++;
  current->entered = ReadClock(CLOCK_MONOTONIC);
  current->event = -1;
  if (!PetscInitializeCalled) return PETSC_SUCCESS;
  PetscCall(PetscSNPrintf(event_name, sizeof event_name, "Curlew %s", name));
  PetscCall(PetscLogEventRegister(event_name, PETSC_OBJECT_CLASSID, &current->event));
  return PetscLogEventBegin(current->event, NULL, NULL, NULL, NULL);
}

PetscErrorCode PhaseLeave(PetscErrorCode outcome) {
  Phase *left = current;

  current = left->parent;
  if (awaited && !outcome) outcome = CurlewBackendSynchronize(awaited);
  left->seconds += ReadClock(CLOCK_MONOTONIC) - left->entered;
  return outcome || left->event < 0 ? outcome : PetscLogEventEnd(left->event, NULL, NULL, NULL, NULL);
}
