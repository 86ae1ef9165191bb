// The transpose of a restriction without atomics: each entry of the vector sums its own terms, in a fixed order.
#pragma once

#include "kernels/arguments.h"
#include "runtime/prebuilt.h"

#define OWNER_SUM_KERNEL(name, real)                                                                              \
  ITEM_KERNEL(name, OwnerSumArguments) {                                                                          \
    const int begin = args.starts[item], end = args.starts[item + 1];                                             \
    const int entry = args.entries ? args.entries[item] : args.first + (int)item;                                 \
    if (begin == end) return;                                                                                     \
    __typeof__(real) *target = (real *)(entry < args.vector.split ? args.vector.head : args.vector.tail) + entry; \
    real sum = entry >= args.vector.first_private && entry < args.vector.split ? 0 : *target;                     \
    for (int t = begin; t < end; t++) {                                                                           \
      const int word = args.words ? args.words[t] : t;                                                            \
      const real value = ((const real *)args.cell_vector)[word & OFFSET_BITS];                                    \
      sum += (real)(args.magnitudes ? args.magnitudes[t] : 1) * (args.use_signs && word < 0 ? -value : value);    \
    }                                                                                                             \
    *target = sum;                                                                                                \
  }

OWNER_SUM_KERNEL(SumDoublesByOwner, double)
OWNER_SUM_KERNEL(SumFloatsByOwner, float)
