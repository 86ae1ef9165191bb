#pragma once

#include "runtime/noise.h"
#include "runtime/reducing.h"

typedef struct {
  double *diagonal, *model_scale;  // the second may be NULL
  double *noise;
  int64_t first_row;
} DiagonalArguments;

// Finds the largest entry and the largest inverse. The noise gives each unknown about the same energy, however the
// coefficients vary.
REDUCING_KERNEL(InvertDiagonal, DiagonalArguments) {
  const double entry = args.diagonal[item], inverse = entry != 0 ? 1 / entry : 0;
  args.diagonal[item] = inverse;
  if (args.model_scale) args.model_scale[item] = sqrt(fabs(args.model_scale[item] * inverse));
  args.noise[item] = sqrt(fabs(inverse)) * Noise(args.first_row + item + 1);
  Raise(&totals->maxima[0], fabs(entry));
  Raise(&totals->maxima[1], fabs(inverse));
}

typedef struct {
  const float *single;
  const double *exact, *inverse_diagonal;
} ComparisonArguments;

REDUCING_KERNEL(CompareProducts, ComparisonArguments) {
  const double difference = args.single[item] - args.exact[item];
  const double error = fabs(difference * difference * args.inverse_diagonal[item]);
  totals->sums[0] += error;
  Raise(&totals->maxima[0], error);
}
