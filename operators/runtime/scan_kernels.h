#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  int64_t sum, most;
} Tally;

// An item is a piece of the counts.
typedef struct {
  int64_t size, piece;
  const int *counts;
  Tally *tallies;  // of each piece; then of all before it
  int64_t *starts;
} ScanArguments;

ITEM_KERNEL(TallyPieces, ScanArguments) {
  Tally tally = {0, 0};
  for (int64_t i = item * args.piece; i < (item + 1) * args.piece && i < args.size; i++) {
    tally.sum += args.counts[i];
    if (args.counts[i] > tally.most) tally.most = args.counts[i];
  }
  args.tallies[item] = tally;
}

ITEM_KERNEL(ScanPieces, ScanArguments) {
  int64_t sum = args.tallies[item].sum;
  for (int64_t i = item * args.piece; i < (item + 1) * args.piece && i <= args.size; i++) {
    args.starts[i] = sum;
    if (i < args.size) sum += args.counts[i];
  }
}
