// The transpose of a restriction without atomics: each entry of the vector sums its own terms, in a fixed order.
#include "restrict.h"

KERNEL(OwnerSumArguments, VECTOR_THREADS) {
  FOR_ITEMS(row, args.count) {
    const int begin = args.starts[row], end = args.starts[row + 1];
    const int entry = args.entries ? args.entries[row] : args.first + row;
    if (begin == end) continue;
    real *target = (real *)PartWith(args.vector, entry) + entry;
    real sum = entry >= args.vector.first_private && entry < args.vector.split ? 0 : *target;
    for (int t = begin; t < end; t++) {
      const int word = args.words ? args.words[t] : t;
      const real value = ((const real *)args.cell_vector)[word & OFFSET_BITS];
      sum += TimesCoefficient(args.use_signs, word, args.magnitudes ? args.magnitudes[t] : 1, value);
    }
    *target = sum;
  }
}
