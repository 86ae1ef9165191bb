// The product of a sparse matrix and a vector. Its sums have a fixed order.
#include "arguments.h"
#include "portable.h"

KERNEL(SparseArguments, VECTOR_THREADS) {
#if ON_GPU
  const long long item = blockIdx.x * (long long)VECTOR_THREADS + threadIdx.x;
  const int row = item >> (__ffs(args.width) - 1), lane = item & (args.width - 1);
  const bool there = row < args.rows;
  const int end = there ? READ_ONLY(args.starts + row + 1) : 0;
  double sum = 0;
#pragma unroll 4
  for (int k = there ? READ_ONLY(args.starts + row) + lane : 0; k < end; k += args.width)
    sum += READ_ONLY(args.values + k) * READ_ONLY(args.x + READ_ONLY(args.columns + k));
  sum = SumOverThreads(sum, args.width);
  if (there && !lane) args.y[row] = args.adds ? args.y[row] + sum : sum;
#else
  FOR_ITEMS(row, args.rows) {
    double sum = args.adds ? args.y[row] : 0;
    for (int k = args.starts[row]; k < args.starts[row + 1]; k++) sum += args.values[k] * args.x[args.columns[k]];
    args.y[row] = sum;
  }
#endif
}
