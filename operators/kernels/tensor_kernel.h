// The fused operator on segments, quads and hexes, or its diagonal.
#include "tensor_geometry.h"

#define CLEAR_INPUTS(in)   \
  UNROLLED(q, LINE_POINTS) \
    UNROLLED(slot, INPUT_SLOTS) in[q][slot] = EmptySum()
#define ALONG_X(p) InterpolateAlongX(batch, p, line, in);

INLINE void LoadBatch(const CellBatch batch) {
  StageGeometry(batch);
#define ALONG_Z(p) GatherAlongZ(batch, p);
  EACH_INPUT_PORT(ALONG_Z)
  FINISH_PASS();
#define ALONG_Y(p) InterpolateAlongY(batch, p);
  EACH_INPUT_PORT(ALONG_Y)
  FINISH_PASS();
}

#if DIAGONAL
#include "tensor_diagonal.h"
#else

// Outputs reuse the inputs' cubes: a thread has read its own lines before it writes them.
INLINE reals RunBatch(const CellBatch batch) {
  reals energy = EmptySum();
  LoadBatch(batch);
  FOR_LINES(item, POINTS_Y * POINTS_Z, batch) {
    const LinePlace line = PlaceAlongX(item);
    reals in[LINE_POINTS][INPUT_SLOTS], out[LINE_POINTS][OUTPUT_SLOTS];
    LineMap map;
    CLEAR_INPUTS(in);
    EACH_INPUT_PORT(ALONG_X)
    MapLine(batch, line, &map);
    UNROLLED(q, LINE_POINTS) energy += EvaluateOnLine(batch, &map, q, in[q], out[q]);
#define BACK_ALONG_X(p) IntegrateAlongX(batch, p, line, out);
    EACH_OUTPUT_PORT(BACK_ALONG_X)
  }
  FINISH_PASS();
#define BACK_ALONG_Y(p) IntegrateAlongY(batch, p);
  EACH_OUTPUT_PORT(BACK_ALONG_Y)
  FINISH_PASS();
#define BACK_ALONG_Z(p) ScatterAlongZ(batch, p);
  EACH_OUTPUT_PORT(BACK_ALONG_Z)
  return energy;
}

#endif

KERNEL(FusedArguments, BLOCK_THREADS, RESIDENT_BLOCKS) {
#if SHARES_LINES
  extern __shared__ __align__(16) reals scratch[];
  const int first = args.first_cell + blockIdx.x * BATCH_CELLS;
  AddEnergy(&args, RunBatch({&args, scratch, first, Smaller(BATCH_CELLS, args.end_cell - first)}));
#elif ON_GPU
  reals scratch[SCRATCH_SIZE];
  const int cell = args.first_cell + blockIdx.x * BLOCK_THREADS + threadIdx.x;
  AddEnergy(&args, cell < args.end_cell ? RunBatch({&args, scratch, cell, 1}) : 0);
#else
  static _Thread_local reals scratch[SCRATCH_SIZE];  // too large for a stack at high degree
  for (int cell = args.first_cell; cell < args.end_cell; cell += LANES) RunBatch((CellBatch){&args, scratch, cell, 1});
#endif
}
