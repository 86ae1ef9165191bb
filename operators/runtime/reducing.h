// Prebuilt kernels that find a few sums and maxima over their items, in an order that depends only on their number.
//
//   REDUCING_KERNEL(Largest, LargestArguments) { Raise(&totals->maxima[0], args.x[item]); }
//   ...
//   PetscCall(REDUCE(backend, Largest, count, &totals, .x = x));
#pragma once

#include "runtime/prebuilt.h"

enum { TOTALS = 3 };

typedef struct {
  double sums[TOTALS], maxima[TOTALS];
} Totals;

#define NO_TOTALS                     \
  {                                   \
    {0, 0, 0}, {                      \
      -INFINITY, -INFINITY, -INFINITY \
    }                                 \
  }

// A team takes a piece of the items.
typedef struct {
  int64_t items, size;
  Totals *totals;  // by piece
} Pieces;

// It passes over a NaN, which only a sum keeps.
DEVICE void Raise(double *maximum, double value) {
  *maximum = value > *maximum ? value : *maximum;
}

DEVICE void LeaveTotals(Totals own, int lane, Totals *of_piece) {
  for (int k = 0; k < TOTALS; k++) {
    own.sums[k] = TeamSum(own.sums[k], TEAM);
    own.maxima[k] = TeamMax(own.maxima[k]);
  }
  if (!lane) *of_piece = own;
}

#define REDUCING_BODY(name, Arguments) DEVICE void name##Item(const Arguments args, const int64_t item, Totals *totals)
#define REDUCING_KERNEL(name, Arguments)                                                     \
  REDUCING_BODY(name, Arguments);                                                            \
  typedef struct {                                                                           \
    Pieces pieces;                                                                           \
    Arguments own;                                                                           \
  } name##InPieces;                                                                          \
  TEAM_KERNEL(name, name##InPieces) {                                                        \
    const int64_t end = (item + 1) * args.pieces.size;                                       \
    Totals totals = NO_TOTALS;                                                               \
    FOR_TEAM(i, end - args.pieces.size, end < args.pieces.items ? end : args.pieces.items) { \
      name##Item(args.own, i, &totals);                                                      \
    }                                                                                        \
    LeaveTotals(totals, lane, &args.pieces.totals[item]);                                    \
  }                                                                                          \
  REDUCING_BODY(name, Arguments)
