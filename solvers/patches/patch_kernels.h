#pragma once

#include "runtime/prebuilt.h"

DEVICE double LoadNumber(const void *array, bool single, int i) {
  return single ? (double)((const float *)array)[i] : ((const double *)array)[i];
}

// scale b - w. The second may be NULL.
typedef struct {
  const void *b, *w;
  bool single_b, single_w;
  double scale;
} PatchResidual;

// It becomes `kept` times itself, plus `factor` times the patches' solutions.
typedef struct {
  void *x;
  bool single;
  double kept, factor;
} PatchTarget;

// Each unknown has a copy for each of its patches.
typedef struct {
  const int *unknowns, *starts, *copies;
  double *values;  // by copy
  PatchResidual residual;
  PatchTarget target;
} CopyArguments;

ITEM_KERNEL(FillCopies, CopyArguments) {
  const PatchResidual r = args.residual;
  const int i = args.unknowns[item];
  const double value = r.scale * LoadNumber(r.b, r.single_b, i) - (r.w ? LoadNumber(r.w, r.single_w, i) : 0);

  for (int k = args.starts[item]; k < args.starts[item + 1]; k++) args.values[args.copies[k]] = value;
}

ITEM_KERNEL(SumCopies, CopyArguments) {
  const PatchTarget target = args.target;
  const int i = args.unknowns[item];
  double sum = 0;

  for (int k = args.starts[item]; k < args.starts[item + 1]; k++) sum += args.values[args.copies[k]];
  sum = target.factor * sum + target.kept * LoadNumber(target.x, target.single, i);
  if (target.single)
    ((float *)target.x)[i] = (float)sum;
  else
    ((double *)target.x)[i] = sum;
}
