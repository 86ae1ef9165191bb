// The transpose of a restriction without atomics: each entry of the vector sums its own terms, in a fixed order.
#pragma once

#include "kernels/arguments.h"
#include "runtime/prebuilt.h"

ITEM_KERNEL(SumByOwner, OwnerSumArguments) {
  const int begin = args.starts[item], end = args.starts[item + 1];
  const int entry = args.entries ? args.entries[item] : args.first + (int)item;
  if (begin == end) return;
  double *target = (double *)(entry < args.vector.split ? args.vector.head : args.vector.tail) + entry;
  double sum = entry >= args.vector.first_private && entry < args.vector.split ? 0 : *target;
  for (int t = begin; t < end; t++) {
    const int word = args.words[t];
    const double value = ((const double *)args.cell_vector)[word & OFFSET_BITS];
    sum += (args.magnitudes ? args.magnitudes[t] : 1) * (args.use_signs && word < 0 ? -value : value);
  }
  *target = sum;
}
