// All the vector work of a multigrid level; see MixArguments. The glue gives MIX.
#include "arguments.h"
#include "portable.h"

// In [-1/2, 1/2), by SplitMix64.
INLINE double Noise(unsigned long long n) {
  n *= 0x9e3779b97f4a7c15;
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return (double)((n ^ n >> 31) >> 11) * 0x1p-53 - 0.5;
}

INLINE real At(const void *array, long long i) {
  return ((const real *)array)[i];
}

INLINE real RightHandSide(const MixArguments *args, long long i) {
  if (MIX & MIX_NOISE) return sqrt(fabs(args->source[i])) * Noise(args->seed + i + 1);
  return MIX & MIX_FROM_DOUBLES ? (real)(args->source_scale * args->source[i]) : At(args->b, i);
}

INLINE real Combine(const MixArguments *args, long long i, real b) {
  const real residual = MIX & MIX_W ? b - At(args->w, i) : b;
  real sum = (real)args->factors[2] * (MIX & MIX_INVERSE ? At(args->inverse, i) : 1) * residual;
  if (MIX & MIX_X) sum += (real)args->factors[0] * At(args->x, i);
  if (MIX & MIX_OLD) sum += (real)args->factors[1] * At(args->old, i);
  return sum;
}

INLINE void Store(const MixArguments *args, long long i, real b, real sum) {
  if (MIX & MIX_FROM_DOUBLES && args->b) ((real *)args->b)[i] = b;
  if (i < args->zeroed) ((real *)args->cleared)[i] = 0;
  if (MIX & MIX_TO_DOUBLES)
    ((double *)args->result)[i] = sum * args->result_scale;
  else
    ((real *)args->result)[i] = sum;
}

KERNEL(MixArguments, VECTOR_THREADS) {
#if ON_GPU
  const long long first = (long long)blockIdx.x * MIX_BATCH * VECTOR_THREADS + threadIdx.x;
  real b[MIX_BATCH], sums[MIX_BATCH];
  UNROLLED(k, MIX_BATCH) {
    const long long i = first + k * VECTOR_THREADS < args.size ? first + k * VECTOR_THREADS : args.size - 1;
    b[k] = RightHandSide(&args, i);
    sums[k] = Combine(&args, i, b[k]);
  }
  UNROLLED(k, MIX_BATCH) {
    if (first + k * VECTOR_THREADS < args.size) Store(&args, first + k * VECTOR_THREADS, b[k], sums[k]);
  }
#else
  FOR_ITEMS(i, args.size) {
    const real b = RightHandSide(&args, i);
    Store(&args, i, b, Combine(&args, i, b));
  }
#endif
}
