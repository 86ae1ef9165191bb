#pragma once

#include "runtime/reducing.h"

// Lanczos's vector r, the one before it, z = M r and w = A z.
typedef struct {
  const double *r, *z, *w;
  double *old;
  double factors[3];
} LanczosArguments;

REDUCING_KERNEL(FindLanczosProducts, LanczosArguments) {
  totals->sums[0] += args.z[item] * args.r[item];
  totals->sums[1] += args.z[item] * args.w[item];
}

ITEM_KERNEL(FindNextLanczosVector, LanczosArguments) {
  args.old[item] = args.factors[0] * args.w[item] - args.factors[1] * args.r[item] - args.factors[2] * args.old[item];
}
