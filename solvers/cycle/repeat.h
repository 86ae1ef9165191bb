// Small levels cost less to run whole on every rank than to exchange for.
#pragma once

#include <curlew/multigrid.h>

#include "exchange/transport.h"

// Where a cycle's repeated levels begin.
typedef struct {
  int level;              // the first; the count of levels if only the inverse is repeated, and more if nothing is
  PetscInt first, owned;  // this rank's part of that level's unknowns
} Repetition;

// Collective. Gives a cycle whose inverse and last levels are copies on PETSC_COMM_SELF, as far as they are stored and
// small. It borrows all else, and without a transport everything.
PetscErrorCode RepeatLevels(Transport transport, const CurlewCycle *cycle, const char prefix[], CurlewCycle *repeated,
                            Repetition *repetition);
PetscErrorCode RepeatedLevelsDestroy(Repetition repetition, CurlewCycle *repeated);
