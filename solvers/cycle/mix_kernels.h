// All the vector work of a multigrid level; see MixArguments.
#pragma once

#include "runtime/prebuilt.h"
#include "solvers/cycle/mix.h"

// An item is a batch of entries, or one of the few that are left over.
enum { GPU_BATCH = 4, CPU_BATCH = 16, BATCH = TEAM > 1 ? GPU_BATCH : CPU_BATCH };
#define COUNT_BATCHES(size, batch) ((size) / ((long long)(batch)*WARP) * WARP)
#define AT(array, k) ((real *)(array))[first + (k)*stride]

// A TERM is a batch of an array, or of `absent` in its stead. A GPU's thread has all these loads in flight together;
// the CPU reads them in one vectorised loop.
#ifdef __CUDACC__
#define FOR_BATCH(k) for (int k = 0; k < count; k++)
#define TERM(name, absent) \
  real name[BATCH];        \
  FOR_BATCH(k) name[k] = args->name ? AT(args->name, k) : (absent)
#else
#define FOR_BATCH(k) KERNEL_PRAGMA(omp simd) for (int k = 0; k < count; k++)  // NOLINT(bugprone-macro-parentheses)
#define TERM(name, absent)                                                 \
  static const real name##_absent[BATCH] = {[0 ... BATCH - 1] = (absent)}; \
  const real *const name = args->name ? &AT(args->name, 0) : name##_absent
#endif

#define real double
#define MixEntries MixDoubleEntries
#define MixItem MixDoubleItem
#include "solvers/cycle/mix_batch.h"

#define real float
#define MixEntries MixFloatEntries
#define MixItem MixFloatItem
#include "solvers/cycle/mix_batch.h"

ITEM_KERNEL(MixDoubles, MixArguments) {
  MixDoubleItem(&args, item);
}

ITEM_KERNEL(MixFloats, MixArguments) {
  MixFloatItem(&args, item);
}
