// What a fused kernel reads and writes for a cell in each lane. Lanes past the last cell repeat it, and write nothing.
#pragma once

#include "ports.h"
#include "restrict.h"

#if ON_GPU
// A tensor kernel's scratch, then from BLOCK_SUMS_START the output as [component][rank].
extern __shared__ __align__(16) real shared_memory[];
#endif

INLINE reals GatherLanes(const FusedArguments *args, int port, int cell, int component, int node) {
  const PortData data = args->ports[port];
  reals values;
  UNROLLED(lane, LANES) {
    const int own = Smaller(cell + lane, args->end_cell - 1);
    LANE(values, lane) = GatherNode(port_shapes[port].form, data.index, data.vector, own, component, node);
  }
  return values;
}

INLINE void ScatterLanes(const FusedArguments *args, int port, int cell, int component, int node, reals values) {
  const IndexForm form = port_shapes[port].form;
  const PortData data = args->ports[port];
  UNROLLED(lane, LANES) {
    if (cell + lane >= args->end_cell) break;
#if SUMS_IN_BLOCKS
    const int rank = READ_ONLY(args->block_sums.ranks + (long long)cell * form.nodes + node);
    shared_memory[BLOCK_SUMS_START + component * BLOCK_CELLS * form.nodes + (form.has_signs ? rank & RANK_BITS : rank)] =
        form.has_signs && rank > RANK_BITS ? -values : values;
#else
    ScatterNode(form, data.index, data.vector, cell + lane, component, node, LANE(values, lane));
#endif
  }
}

// An affine cell has its tangents, then the image of the origin; a curved tensor cell, the coefficients of its map.
INLINE const real *GeometryEntry(const FusedArguments *args, long long cell, int entry) {
  const int size = GEOMETRY == GEOMETRY_AFFINE ? CELL_DIM * CELL_DIM : GEOMETRY_SIZE;
  if (size == GEOMETRY_SIZE || entry < size) return args->geometry + cell * size + entry;
  return args->origins + cell * CELL_DIM + (entry - size);
}

INLINE reals LoadGeometry(const FusedArguments *args, int cell, int entry) {
  reals values;
  UNROLLED(lane, LANES) LANE(values, lane) = READ_ONLY(GeometryEntry(args, Smaller(cell + lane, args->end_cell - 1), entry));
  return values;
}

#if SUMS_IN_BLOCKS
// At low degree most entries are shared, and the cache takes fewer atomics a second than the cells would send.
INLINE void WriteBlockSums(const FusedArguments *args, int port) {
  const IndexForm form = port_shapes[port].form;
  const BlockSums sums = args->block_sums;
  const int batch = args->first_cell / BLOCK_CELLS + blockIdx.x, ranks = BLOCK_CELLS * form.nodes;
  const int first = READ_ONLY(sums.first_runs + batch), runs = READ_ONLY(sums.first_runs + batch + 1) - first;
  int entries[BLOCK_SUM_ROUNDS], begins[BLOCK_SUM_ROUNDS], ends[BLOCK_SUM_ROUNDS];
  UNROLLED(round, BLOCK_SUM_ROUNDS) {
    const int run = threadIdx.x + round * BLOCK_THREADS;
    entries[round] = run < runs ? READ_ONLY(sums.entries + first + run) : 0;
    begins[round] = run < runs && run ? READ_ONLY(sums.run_ends + first + run - 1) : 0;
    ends[round] = run < runs ? READ_ONLY(sums.run_ends + first + run) : 0;
  }
  __syncthreads();
  UNROLLED(round, BLOCK_SUM_ROUNDS) {
    if (!ends[round]) break;
    UNROLLED(c, form.components) {
      const real *values = shared_memory + BLOCK_SUMS_START + c * ranks;
      real sum = values[begins[round]];
      ROLLED(k, ends[round] - begins[round] - 1) sum += values[begins[round] + 1 + k];
      WriteEntry(args->ports[port].vector, entries[round] + c * (int)args->ports[port].index.component_stride, sum);
    }
  }
}
#endif

// Every thread of a block on the GPU ends here.
INLINE void FinishBlock(const FusedArguments *args, reals energy) {
#if SUMS_IN_BLOCKS
#define WRITE_SUMS(p) WriteBlockSums(args, p);
  EACH_OUTPUT_PORT(WRITE_SUMS)
#endif
#if WITH_ENERGY
  energy = SumOverThreads(energy, 32);
  const unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (threadIdx.x % 32 == 0) AddTo(args->energy + warp % PARTIAL_SUMS, energy);
#endif
}
