// Sums the ranks' parts of each shared unknown in one exchange, after which all that hold it have the sum. The numbers
// are in the backend's memory, as floats if `single`.
#pragma once

#include "exchange/pattern.h"

typedef struct Sharing {
  Transport transport;
  Messages neighbours;  // both ways
  MPI_Request *requests;
  PetscInt owned;
  int *entries;  // of each number in the messages, in [owned | ghosts]
  Places places;
  void *sent, *received;
  void *zeros;  // what a loopback adds in place of what it receives
} * Sharing;

// `sums` is [owned | ghosts]. It starts with this rank's parts of the owned unknowns, while those of the ghosts are
// apart. In the end a ghost is its sum less its owner's entry of `less`, and its part is cleared.
typedef struct {
  bool single;
  void *sums, *ghost_parts;
  const void *less;
} Parts;

// Collective, from a halo's star forest. NULL if some rank holds an unknown twice.
PetscErrorCode SharingCreate(Transport transport, PetscSF sf, Sharing *sharing);
PetscErrorCode SharingDestroy(Sharing *sharing);
// Sets the marks of the shared unknowns, in [owned | ghosts].
PetscErrorCode SharingMark(Sharing sharing, bool marks[]);

// Collective. TransportFinish comes between the two, and the second is on the main stream.
PetscErrorCode SharingStart(Sharing sharing, Stream stream, Parts parts);
PetscErrorCode SharingAdd(Sharing sharing, Parts parts);
