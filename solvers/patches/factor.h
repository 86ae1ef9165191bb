// A patch's factorisation: multifrontal, by nested dissection of its pieces. Threads may call all of this.
#pragma once

#include "solvers/patches/pieces.h"

// Some unknowns that are eliminated together, and their border: those that they still couple with. With the blocks A of
// the own ones and B between them and the border, its rows are [A^-1, -A^-1 B].
typedef struct Supernode {
  struct Supernode *next;
  int stage;  // above that of any whose border it is in
  int own, size;
  int *unknowns;  // the own ones first
  double rows[];
} Supernode;

typedef struct {
  int size, stages;
  UnknownId *ids;
  Supernode *supernodes;
} PatchFactor;

// Gives false if memory runs out. The result is positive semi-definite whatever the matrix.
bool PatchFactorCreate(Patch patch, PatchFactor *factor);
void PatchFactorDestroy(PatchFactor *factor);
