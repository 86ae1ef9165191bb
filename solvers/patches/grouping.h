// Sorts pieces into their patches.
#pragma once

#include "solvers/patches/pieces.h"

// The patches point into the stream.
typedef struct {
  PetscCount count, capacity;
  Patch *patches;
} PatchList;

// A patch that is too wide to factor is cut into overlapping ones.
PetscErrorCode PatchListCreate(PieceStream stream, PatchList *list);
PetscErrorCode PatchListDestroy(PatchList *list);
