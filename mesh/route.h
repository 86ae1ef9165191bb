// Sends items to ranks of the sender's choice.
#pragma once

#include <petscsf.h>

// A star forest whose leaves are the items to send, and whose roots are places for the `received` ones that come here.
PetscErrorCode RouteCreate(MPI_Comm comm, PetscInt count, const PetscMPIInt destinations[], PetscInt *received,
                           PetscSF *route);
// Replaces the array from PetscMalloc that `items` points to with one of the items received.
PetscErrorCode RouteSend(PetscSF route, size_t item_bytes, void *items);

// Items of any size, along any star forest.
PetscErrorCode CopyToRoots(PetscSF sf, size_t item_bytes, const void *leaves, void *roots);
PetscErrorCode CopyToLeaves(PetscSF sf, size_t item_bytes, const void *roots, void *leaves);
