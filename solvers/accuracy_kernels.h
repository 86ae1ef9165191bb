#pragma once

#include "runtime/reducing.h"

// On the owned unknowns. `other` is the diagonal, or the Krylov method's own residual.
typedef struct {
  const double *solution, *residual, *other;
} IterateArguments;

REDUCING_KERNEL(SumScales, IterateArguments) {
  const double entry = fabs(args.other[item]), u = args.solution[item], r = args.residual[item];
  if (entry == 0) return;
  totals->sums[0] += entry * u * u;
  totals->sums[1] += (entry * u) * (entry * u);
  totals->sums[2] += r * r / entry;
  Raise(&totals->maxima[0], entry);
  Raise(&totals->maxima[1], 1 / entry);
}

REDUCING_KERNEL(SumDrift, IterateArguments) {
  const double drift = args.residual[item] - args.other[item];
  totals->sums[0] += drift * drift;
  totals->sums[1] += args.solution[item] * args.solution[item];
}

typedef struct {
  const double *source, *product;  // NULL stands for zero
  double *residual;
} ResidualArguments;

REDUCING_KERNEL(SubtractProduct, ResidualArguments) {
  const double residual = (args.source ? args.source[item] : 0) - (args.product ? args.product[item] : 0);
  args.residual[item] = residual;
  totals->sums[0] += fabs(residual);
  totals->sums[1] += residual * residual;
}
