#pragma once

#include "runtime/prebuilt.h"

// Some rows of a sparse product in place, none of which reads another of them. So many lanes share a row.
typedef struct {
  int first, end, width;
  bool adds;
  const int64_t *starts;
  const int *columns;
  const double *entries;
  double *work;
} StageArguments;

TEAM_KERNEL(MultiplyStage, StageArguments) {
  const int width = TEAM == 1 ? 1 : args.width, rows = WARP / args.width;

  for (int r = lane / width; r < rows; r += TEAM / width) {
    const int64_t row = args.first + item * rows + r;
    double sum = 0;
    if (row < args.end)
      for (int64_t k = args.starts[row] + lane % width, end = args.starts[row + 1]; k < end; k += width)
        sum += args.entries[k] * args.work[args.columns[k]];
    sum = TeamSum(sum, width);
    if (row < args.end && lane % width == 0) args.work[row] = args.adds ? args.work[row] + sum : sum;
  }
}
