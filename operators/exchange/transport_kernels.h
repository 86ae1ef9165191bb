// Rows of partial sums, to and from their totals.
#pragma once

#include "kernels/arguments.h"
#include "runtime/prebuilt.h"

typedef struct {
  double *terms, *totals;
} RowArguments;

BLOCK_KERNEL(AddUpRow, RowArguments) {
  double sum = 0;
  for (int k = lane; k < PARTIAL_SUMS; k += BLOCK) sum += args.terms[item * PARTIAL_SUMS + k];
  sum = BlockSum(sum);
  if (!lane) args.totals[item] = sum;
}

BLOCK_KERNEL(SetRowToTotal, RowArguments) {
  for (int k = lane; k < PARTIAL_SUMS; k += BLOCK) args.terms[item * PARTIAL_SUMS + k] = k ? 0 : args.totals[item];
}
