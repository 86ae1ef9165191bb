// The vector work of conjugate gradients, merged into two passes a step.
//
// No scalar visits the host on its way between passes: each block leaves its own partial sum, and the next pass adds
// them up again, always in the same order. The CPU has one block.
#pragma once

#include "kernels/arguments.h"
#include "runtime/prebuilt.h"

// The passes apply the first two themselves. The last leaves its result as floats.
enum { CG_NO_PRECONDITIONER, CG_JACOBI, CG_OTHER, CG_SINGLE_CYCLE };

// The vectors of conjugate gradients: solution, residual, preconditioned residual, direction and its image. With
// more than 128 bytes here, nvcc spills registers.
typedef struct {
  int64_t size, blocks;
  int64_t zeroed;  // how much of w to clear for the operator
  double *x, *r, *p, *w;
  union {
    const double *z;        // r itself without a preconditioner, or with Jacobi's
    const float *single_z;  // to be multiplied by the factor
  };
  double z_factor;
  const double *inverse;  // of the diagonal, for Jacobi; else NULL
  int preconditioner, first_step;
  // Partial sums: r . z for this step and the one before, p . A p, and what an update leaves for the host.
  double *rz, *old_rz, *pw, *host_sums;
  double *step_length;
} CgArguments;

#define FOR_ENTRIES_OF_BLOCK(i, count) \
  KEEP_ROLLED for (int64_t i = block * BLOCK + lane; (i) < (count); (i) += args->blocks * BLOCK)

DEVICE double AddPartialSums(const double *partial_sums, int lane) {
  double sum = 0;
  for (int k = 0; k < (BLOCK > 1 ? PARTIAL_SUMS : 1); k += BLOCK) sum += partial_sums[k + lane];
  return BlockSum(sum);
}

DEVICE void LeaveSum(double value, int64_t block, int lane, double *partial_sums, double *host_copy) {
  value = BlockSum(value);
  if (!lane && partial_sums) partial_sums[block] = value;
  if (!lane && host_copy) host_copy[block] = value;
}

// x takes the last step only now, while p is being read anyway. Then p turns; w and p . w are cleared.
SPECIALISED void TurnWith(int preconditioner, const CgArguments *args, int64_t block, int lane, double *restrict x,
                          double *restrict p, double *restrict w, const double *restrict z,
                          const double *restrict inverse) {
  const double length = *args->step_length;
  const double turn = args->first_step ? 0 : AddPartialSums(args->rz, lane) / AddPartialSums(args->old_rz, lane);
  FOR_ENTRIES_OF_BLOCK(i, args->size) {
    const double direction = args->first_step ? 0 : p[i];
    const double preconditioned = preconditioner == CG_SINGLE_CYCLE ? args->z_factor * args->single_z[i]
                                  : preconditioner == CG_JACOBI     ? inverse[i] * z[i]
                                                                    : z[i];
    if (!args->first_step) x[i] += length * direction;
    p[i] = preconditioned + turn * direction;
    if (i < args->zeroed) w[i] = 0;
  }
  FOR_ENTRIES_OF_BLOCK(i, PARTIAL_SUMS) args->pw[i] = 0;
}

// The host gets r . r, r . z (unless a preconditioner has yet to run) and p . w.
SPECIALISED void UpdateWith(int preconditioner, const CgArguments *args, int64_t block, int lane, double *restrict r,
                            const double *restrict w, const double *restrict inverse) {
  const double curvature = args->first_step ? 0 : AddPartialSums(args->pw, lane);
  const double length = curvature != 0 ? AddPartialSums(args->old_rz, lane) / curvature : 0;
  const bool jacobi = preconditioner == CG_JACOBI;
  double rr = 0, rz = 0;
  FOR_ENTRIES_OF_BLOCK(k, args->size) {
    // Backwards, the end of w is still in a GPU's cache, and so will the start of r be.
    const int64_t i = BLOCK > 1 ? args->size - 1 - k : k;
    const double residual = args->first_step ? r[i] : r[i] - length * w[i];
    if (!args->first_step) r[i] = residual;
    rr += residual * residual;
    if (jacobi) rz += residual * residual * inverse[i];
  }
  LeaveSum(rr, block, lane, jacobi ? 0 : args->rz, args->host_sums);
  if (jacobi) LeaveSum(rz, block, lane, args->rz, args->host_sums + PARTIAL_SUMS);
  if (!lane && !block) *args->step_length = length, args->host_sums[(int64_t)2 * PARTIAL_SUMS] = curvature;
}

#define FOR_THE_PRECONDITIONER(Pass, ...)                            \
  (args.preconditioner >= CG_OTHER    ? Pass(CG_OTHER, __VA_ARGS__)  \
   : args.preconditioner == CG_JACOBI ? Pass(CG_JACOBI, __VA_ARGS__) \
                                      : Pass(CG_NO_PRECONDITIONER, __VA_ARGS__))

BLOCK_KERNEL(TurnDirection, CgArguments) {
  if (args.preconditioner == CG_SINGLE_CYCLE)
    TurnWith(CG_SINGLE_CYCLE, &args, item, lane, args.x, args.p, args.w, 0, 0);
  else
    FOR_THE_PRECONDITIONER(TurnWith, &args, item, lane, args.x, args.p, args.w, args.z, args.inverse);
}

BLOCK_KERNEL(UpdateResidual, CgArguments) {
  FOR_THE_PRECONDITIONER(UpdateWith, &args, item, lane, args.r, args.w, args.inverse);
}

ITEM_KERNEL(TakeStep, CgArguments) {
  args.x[item] += *args.step_length * args.p[item];
}

// Leaves p . w in pw, for a matrix or a preconditioner that does not sum it on the way.
BLOCK_KERNEL(LeaveDot, CgArguments) {
  double sum = 0;
  for (int64_t i = item * BLOCK + lane; i < args.size; i += args.blocks * BLOCK) sum += args.p[i] * args.w[i];
  LeaveSum(sum, item, lane, args.pw, 0);
}

BLOCK_KERNEL(LeaveSingleRz, CgArguments) {
  double sum = 0;
  UNROLL_ON_GPU(4)
  for (int64_t i = item * BLOCK + lane; i < args.size; i += args.blocks * BLOCK)
    sum += args.r[i] * (args.z_factor * args.single_z[i]);
  LeaveSum(sum, item, lane, args.rz, 0);
}

// Leaves r . w, w . w and r . r in the rows after pw.
BLOCK_KERNEL(LeaveResidualDots, CgArguments) {
  double rw = 0, ww = 0, rr = 0;
  KEEP_ROLLED for (int64_t i = item * BLOCK + lane; i < args.size; i += args.blocks * BLOCK) {
    const double r = args.r[i], w = args.w[i];
    rw += r * w, ww += w * w, rr += r * r;
  }
  LeaveSum(rw, item, lane, args.pw + PARTIAL_SUMS, 0);
  LeaveSum(ww, item, lane, args.pw + (int64_t)2 * PARTIAL_SUMS, 0);
  LeaveSum(rr, item, lane, args.pw + (int64_t)3 * PARTIAL_SUMS, 0);
}
