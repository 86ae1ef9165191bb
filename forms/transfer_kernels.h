// An item is a node of a cell.
#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  const int32_t *offsets;
  bool *skips;      // at first, the nodes that a cell borrows
  int64_t *claims;  // by owned unknown: the highest precedence of its nodes so far
  int64_t owned;
  int64_t precedence;  // of the block's first node; it falls from there
} WriterArguments;

ITEM_KERNEL(ClaimUnknown, WriterArguments) {
  const int32_t offset = args.offsets[item];
  if (offset < args.owned && !args.skips[item]) AtomicMax(&args.claims[offset], args.precedence - item);
}

ITEM_KERNEL(SkipUnlessClaimed, WriterArguments) {
  const int32_t offset = args.offsets[item];
  args.skips[item] = offset >= args.owned || args.claims[offset] != args.precedence - item;
}

typedef struct {
  int64_t rows;
  int8_t *tridiagonal;
  const int8_t *given;
} PairArguments;

// A restriction writes through its transpose, which for a pair of mixed unknowns must become its inverse. The
// tridiagonal starts as a copy of the given one.
ITEM_KERNEL(InvertAndTransposePair, PairArguments) {
  const int8_t *from = args.given + 3 * item;
  int8_t *to = args.tridiagonal + 3 * item;

  if (item + 1 == args.rows || (!from[2] && !from[3])) return;
  const int determinant = from[1] * from[4] - from[2] * from[3];  // 1 or -1
  to[1] = (int8_t)(determinant * from[4]);
  to[2] = (int8_t)(-determinant * from[3]);
  to[3] = (int8_t)(-determinant * from[2]);
  to[4] = (int8_t)(determinant * from[1]);
}
