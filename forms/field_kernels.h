#pragma once

#include "runtime/reducing.h"

typedef struct {
  const double *values;
  int64_t stride, size;  // from cell to cell, and of one cell's values
  const int32_t *cells;
  double *results;
} FieldArguments;

enum { MOST, MINUS_LEAST, MINUS_LEAST_POSITIVE };

REDUCING_KERNEL(SummarizeValues, FieldArguments) {
  const double value = args.values[item];
  totals->sums[0] += value;
  Raise(&totals->maxima[MOST], value);
  Raise(&totals->maxima[MINUS_LEAST], -value);
  if (value > 0) Raise(&totals->maxima[MINUS_LEAST_POSITIVE], -value);
}

// Of the listed cells, or of all.
ITEM_KERNEL(SumValuesOfCell, FieldArguments) {
  const double *values = args.values + (args.cells ? args.cells[item] : item) * args.stride;
  double sum = 0;
  for (int64_t i = 0; i < args.size; i++) sum += values[i];
  args.results[item] = sum;
}
