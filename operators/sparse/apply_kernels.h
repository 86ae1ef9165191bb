// The product of a sparse matrix and a vector. Its sums have a fixed order.
#pragma once

#include "sparse/csr_rows.h"

// `width` neighbouring lanes share a row. Columns from csr.columns on are left out.
typedef struct {
  Csr csr;
  int width_bits;
  bool adds;
  const void *x;
  void *y;
} ApplyArguments;

SPECIALISED double NumberAt(const void *restrict vector, int64_t i, bool single) {
  return single ? ((const float *)vector)[i] : ((const double *)vector)[i];
}

SPECIALISED void ApplyRows(const ApplyArguments args, int64_t item, int lane, bool single) {
  const int bits = TEAM == 1 ? 0 : args.width_bits, width = 1 << bits;
  const int64_t row = (item * TEAM + lane) >> bits;
  const bool there = row < args.csr.rows;
  const int64_t start = there ? args.csr.starts[row] : 0;
  const int length = there ? (int)(args.csr.starts[row + 1] - start) : 0, *restrict indices = args.csr.indices + start;
  const double *restrict values = args.csr.values + start;
  double sum = 0;

  UNROLL_ON_GPU(4)
  for (int k = lane & (width - 1); k < length; k += width) {
    const int column = indices[k];
    const double value = values[k];
    sum += value * (column < args.csr.columns ? NumberAt(args.x, column, single) : 0);
  }
  sum = TeamSum(sum, width);
  if (!there || lane & (width - 1)) return;
  if (args.adds) sum += NumberAt(args.y, row, single);
  if (single)
    ((float *)args.y)[row] = (float)sum;
  else
    ((double *)args.y)[row] = sum;
}

TEAM_KERNEL(ApplyToDoubles, ApplyArguments) {
  ApplyRows(args, item, lane, false);
}

TEAM_KERNEL(ApplyToFloats, ApplyArguments) {
  ApplyRows(args, item, lane, true);
}
