// Moves numbers between owned unknowns and their ghosts, which are the roots and the leaves of a star forest. They are
// in the backend's memory, as floats if `single`. All calls but the last are collective.
#pragma once

#include "exchange/pattern.h"

typedef struct Halo {
  Transport transport;
  Messages owners, users;
  MPI_Request *requests;
  int *shared;                 // the owned unknown of each number in the users' messages
  int *ghosts;                 // likewise the ghost for the owners'; NULL if they are in that order
  void *of_users, *of_owners;  // those numbers; the second only if the ghosts cannot serve
  void *phantoms[2];           // the ghosts of a loopback, which no cell uses: room to fill, and zeros to return
  Places places;               // in the users' messages
  void *unpacked;              // where the fill that is under way ends, if it does not arrive there
} * Halo;

// The transport's first halo also decides its kind; see trial.h.
PetscErrorCode HaloCreate(Transport transport, PetscSF sf, Halo *halo);

// Sets the ghosts from their owners.
PetscErrorCode HaloStartFill(Halo halo, Stream stream, bool single, const void *owned, void *ghosts);
// Sends the ghosts to their owners.
PetscErrorCode HaloStartReturn(Halo halo, Stream stream, bool single, void *ghosts);
// Ends either, on its stream.
PetscErrorCode HaloFinish(Halo halo);
// After a return, on the main stream: adds what arrived, in a fixed order, and clears the ghosts.
PetscErrorCode HaloAddReturned(Halo halo, bool single, void *ghosts, void *owned);

// All the steps of each, on the main stream.
PetscErrorCode HaloFill(Halo halo, bool single, const void *owned, void *ghosts);
PetscErrorCode HaloReturn(Halo halo, bool single, void *ghosts, void *owned);

PetscErrorCode HaloDestroy(Halo *halo);
