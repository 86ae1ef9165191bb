// The named, nesting phases of a run: each is a PETSc log event, and a row in this process's tree of times.
//
//   CallPhase("reading the file", Parse(path, &file));
//
// A phase is for a step of milliseconds or more, on the main thread. It needs no other rank.
#pragma once

#include <curlew/backend.h>

// All entries of one name from one parent.
typedef struct Phase {
  const char *name;
  double seconds, entered;  // the first includes those of the inner phases
  int calls;
  PetscLogEvent event;
  struct Phase *parent, *first_inner, *next;
} Phase;

// The name must last, as a literal does.
#define CallPhase(name, ...)            \
  do {                                  \
    PetscCall(PhaseEnter(name));        \
    PetscCall(PhaseLeave(__VA_ARGS__)); \
  } while (0)

// These also work before PETSc has started. The second takes the outcome of the phase's work, and passes it on.
PetscErrorCode PhaseEnter(const char name[]);
PetscErrorCode PhaseLeave(PetscErrorCode outcome);

// Without this, work that is queued on a GPU counts in the phase that next waits for it. NULL ends the waiting.
void PhasesWaitFor(CurlewBackend backend);

// For a program's first line. Starts the clock at its launch, with a phase for all that came before.
void PhasesStart(void);
// The phase that holds all others, with the seconds until now.
const Phase *PhasesGetRoot(void);
