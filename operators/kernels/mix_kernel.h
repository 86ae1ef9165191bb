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

KERNEL(MixArguments, VECTOR_THREADS) {
  const real factors[3] = {(real)args.factors[0], (real)args.factors[1], (real)args.factors[2]};
  FOR_ITEMS(i, args.size) {
    const real b = MIX & MIX_NOISE          ? sqrt(fabs(args.source[i])) * Noise(args.seed + i + 1)
                   : MIX & MIX_FROM_DOUBLES ? (real)(args.source_scale * args.source[i])
                                            : At(args.b, i);
    real sum = factors[2] * (MIX & MIX_INVERSE ? At(args.inverse, i) : 1) * (MIX & MIX_W ? b - At(args.w, i) : b);
    if (MIX & MIX_X) sum += factors[0] * At(args.x, i);
    if (MIX & MIX_OLD) sum += factors[1] * At(args.old, i);
    if (MIX & MIX_FROM_DOUBLES && args.b) ((real *)args.b)[i] = b;
    if (i < args.zeroed) ((real *)args.cleared)[i] = 0;
    if (MIX & MIX_TO_DOUBLES)
      ((double *)args.result)[i] = sum * args.result_scale;
    else
      ((real *)args.result)[i] = sum;
  }
}
