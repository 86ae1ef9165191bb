// How a patch's pieces share its unknowns. Threads may call all of this.
#pragma once

#include "solvers/patches/pieces.h"

// The unknowns are numbered from 0 here.
typedef struct {
  Patch patch;
  int size;
  UnknownId *ids;
  int *member_starts, *members;  // each piece's unknowns
  int *holder_starts, *holders;  // each unknown's pieces
  int *order, *places;           // the pieces as they are dissected, and the inverse
  int *queue, *piece_visits, *unknown_visits, visit;
} PatchGraph;

// Gives false if memory runs out.
bool PatchGraphCreate(Patch patch, PatchGraph *graph);
void PatchGraphDestroy(PatchGraph *graph);

// Sorts the places from `first` to before `end` by their distance from a far one, so that the two halves share few
// unknowns.
void PatchGraphSweep(PatchGraph *graph, int first, int end);

// The first and the last place that holds an unknown.
typedef struct {
  int first, last;
} Span;

Span PatchGraphFindSpan(const PatchGraph *graph, int unknown);
