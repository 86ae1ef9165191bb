// The vector work of conjugate gradients, merged into two passes a step. The glue picks one with CG_PASS.
//
// No scalar visits the host on its way between passes: each block leaves its own partial sum, and the next pass adds
// them up again, always in the same order.
#include "arguments.h"
#include "portable.h"

#if ON_GPU
#define OWN_SUM blockIdx.x
#define LEADS_BLOCK (threadIdx.x == 0)

INLINE real SumOverBlock(real value) {
  __shared__ real by_warp[VECTOR_THREADS / 32];
  value = SumOverThreads(value, 32);
  __syncthreads();
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return SumOverThreads(by_warp[threadIdx.x % (VECTOR_THREADS / 32)], VECTOR_THREADS / 32);
}

INLINE real Total(const real *partial_sums) {
  real sum = 0;
  UNROLLED(k, PARTIAL_SUMS / VECTOR_THREADS) sum += partial_sums[k * VECTOR_THREADS + threadIdx.x];
  return SumOverBlock(sum);
}
#else
#define OWN_SUM 0
#define LEADS_BLOCK true

INLINE real SumOverBlock(real value) {
  return value;
}

INLINE real Total(const real *partial_sums) {
  return partial_sums[0];
}
#endif

INLINE void LeaveSum(real value, real *partial_sums, real *host_copy) {
  value = SumOverBlock(value);
  if (LEADS_BLOCK && partial_sums) partial_sums[OWN_SUM] = value;
  if (LEADS_BLOCK && host_copy) host_copy[OWN_SUM] = value;
}

enum { JACOBI = PRECONDITIONER == CG_JACOBI, LAGS = PRECONDITIONER != CG_OTHER };

// If it LAGS, x takes the last step only now, while p is being read anyway. Then p turns; w and p . w are cleared.
INLINE void TurnDirection(const CgArguments args, real *restrict x, real *restrict p, real *restrict w) {
  const real length = args.first_step ? 0 : *args.step_length;
  const real turn = args.first_step ? 0 : Total(args.rz) / Total(args.old_rz);
  FOR_ITEMS(i, args.size) {
    const real direction = args.first_step ? 0 : p[i];
    const real z = JACOBI ? READ_ONLY(args.inverse + i) * READ_ONLY(args.z + i) : READ_ONLY(args.z + i);
    if (LAGS) x[i] += length * direction;
    p[i] = z + turn * direction;
    if (i < args.zeroed) w[i] = 0;
  }
  FOR_ITEMS(i, PARTIAL_SUMS) args.pw[i] = 0;
}

// The host gets r . r, r . z (unless a preconditioner has yet to run) and p . w.
INLINE void UpdateResidual(const CgArguments args, real *restrict r) {
  const real curvature = args.first_step ? 0 : Total(args.pw);
  const real length = curvature != 0 ? Total(args.old_rz) / curvature : 0;
  real rr = 0, rz = 0;
  FOR_ITEMS(k, args.size) {
    // Backwards, the end of w is still in the cache, and so will the start of r be.
    const long long i = ON_GPU ? args.size - 1 - k : k;
    const real residual = args.first_step ? r[i] : r[i] - length * READ_ONLY(args.w + i);
    if (!LAGS && !args.first_step) args.x[i] += length * args.p[i];
    r[i] = residual;
    rr += residual * residual;
    if (JACOBI) rz += residual * residual * READ_ONLY(args.inverse + i);
  }
  LeaveSum(rr, JACOBI ? 0 : args.rz, args.host_sums);
  if (JACOBI) LeaveSum(rz, args.rz, args.host_sums + PARTIAL_SUMS);
  if (LEADS_BLOCK && OWN_SUM == 0) *args.step_length = length, args.host_sums[2 * PARTIAL_SUMS] = curvature;
}

// Leaves p . w in pw, for a matrix or a preconditioner that does not sum it on the way.
INLINE void Dot(const CgArguments args) {
  real sum = 0;
  FOR_ITEMS(i, args.size) sum += args.p[i] * args.w[i];
  LeaveSum(sum, args.pw, args.host_sums);
}

KERNEL(CgArguments, VECTOR_THREADS) {
  if (CG_PASS == CG_TURN) TurnDirection(args, args.x, args.p, args.w);
  if (CG_PASS == CG_UPDATE) UpdateResidual(args, args.r);
  if (CG_PASS == CG_DOT) Dot(args);
}
