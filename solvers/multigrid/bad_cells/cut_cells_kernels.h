#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  double least, most;
} ValueRange;

// An item is a cell.
typedef struct {
  int points;
  const double *values;
  ValueRange *ranges;
} RangeArguments;

ITEM_KERNEL(FindCellRanges, RangeArguments) {
  ValueRange range = {INFINITY, 0};

  for (int64_t i = item * args.points; i < (item + 1) * args.points; i++) {
    range.least = fmin(range.least, fabs(args.values[i]));
    range.most = fmax(range.most, fabs(args.values[i]));
  }
  args.ranges[item] = range;
}
