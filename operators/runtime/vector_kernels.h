#pragma once

#include "runtime/noise.h"
#include "runtime/reducing.h"

typedef struct {
  const double *x, *y;
  double *result;
  double factors[2];
  uint64_t seed;
} VectorArguments;

REDUCING_KERNEL(FindNorms, VectorArguments) {
  const double size = fabs(args.x[item]);
  totals->sums[0] += size;
  totals->sums[1] += size * size;
  Raise(&totals->maxima[0], size);
}

REDUCING_KERNEL(SumProducts, VectorArguments) {
  totals->sums[0] += args.x[item] * args.y[item];
}

// A vector with the factor 0 may hold anything.
ITEM_KERNEL(CombineEntries, VectorArguments) {
  const double a = args.factors[0], b = args.factors[1];
  args.result[item] = (a != 0 ? a * args.x[item] : 0) + (b != 0 ? b * args.result[item] : 0);
}

ITEM_KERNEL(MultiplyEntries, VectorArguments) {
  args.result[item] = args.x[item] * args.y[item];
}

ITEM_KERNEL(FillWithNoise, VectorArguments) {
  args.result[item] = 2 * Noise(args.seed + item + 1);
}
