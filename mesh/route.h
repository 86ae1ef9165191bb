// Sends items to ranks of the sender's choice.
#pragma once

#include <petscsf.h>

// Each item that is sent has a place of its own among those that its destination receives.
typedef struct {
  PetscSF sf;
  PetscInt received;
} Route;

PetscErrorCode RouteCreate(MPI_Comm comm, PetscInt count, const PetscMPIInt destinations[], Route *route);
PetscErrorCode RouteDestroy(Route *route);
// Replaces the array from PetscMalloc that `items` points to with one of the items received.
PetscErrorCode RouteSend(const Route *route, size_t item_bytes, void *items);
// Returns a reply for each item received to its sender.
PetscErrorCode RouteReply(const Route *route, size_t reply_bytes, const void *replies, void *returned);

// Items of any size, along any star forest.
PetscErrorCode CopyToRoots(PetscSF sf, size_t item_bytes, const void *leaves, void *roots);
PetscErrorCode CopyToLeaves(PetscSF sf, size_t item_bytes, const void *roots, void *leaves);
