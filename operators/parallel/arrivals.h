// Adds ghosts to their owners where PetscSF cannot: it does not add floats, and on a GPU it adds with atomics, in no
// fixed order. Each ghost's value is sent to a place of its own on its owner, which adds them in order.
#pragma once

#include <petscsf.h>

#include "objects/restriction.h"

typedef struct {
  PetscSF sf;  // from the ghosts to the places
  void *places;
  OwnerSumArguments sum;
} Arrivals;

// Collective. Its cost follows the ghosts, not the owned unknowns.
PetscErrorCode ArrivalsCreate(CurlewBackend backend, PetscSF halo, Arrivals *arrivals);
PetscErrorCode ArrivalsDestroy(CurlewBackend backend, Arrivals *arrivals);
