// What a fused kernel reads and writes for a cell in each lane. Lanes past the last cell repeat it, and write nothing.
#pragma once

#include "operands.h"
#include "restrict.h"

INLINE RestrictionRow LoadOperandRow(const FusedArguments *args, int operand, int cell, long long node) {
  return LoadRow(operand_shapes[operand].form, args->operands[operand].index, Smaller(cell, args->end_cell - 1), node);
}

INLINE reals GatherLanes(const FusedArguments *args, int operand, int cell, int component, long long node) {
  const OperandData data = args->operands[operand];
  reals values;
  UNROLLED(lane, LANES) {
    const RestrictionRow row = LoadOperandRow(args, operand, cell + lane, node);
    LANE(values, lane) = GatherRow(operand_shapes[operand].form, data.index, data.vector, row, component);
  }
  return values;
}

// On the GPU, `early` may point at the node's row, loaded ahead.
INLINE void ScatterLanes(const FusedArguments *args, int operand, int cell, int component, long long node,
                         const RestrictionRow *early, reals values) {
  const OperandData data = args->operands[operand];
  UNROLLED(lane, LANES) {
    if (cell + lane >= args->end_cell) break;
    const RestrictionRow row = ON_GPU && early ? *early : LoadOperandRow(args, operand, cell + lane, node);
    ScatterRow(operand_shapes[operand].form, data.index, data.vector, row, component, LANE(values, lane));
  }
}

// An affine cell has its tangents, then the image of the origin; a curved tensor cell, the coefficients of its map.
INLINE const real *GeometryEntry(const FusedArguments *args, long long cell, int entry) {
  const int size = GEOMETRY == GEOMETRY_AFFINE ? CELL_DIM * CELL_DIM : GEOMETRY_SIZE;
  if (size == GEOMETRY_SIZE || entry < size) return (const real *)args->geometry + cell * size + entry;
  return (const real *)args->origins + cell * CELL_DIM + (entry - size);
}

INLINE reals LoadGeometry(const FusedArguments *args, int cell, int entry) {
  reals values;
  UNROLLED(lane, LANES)
    LANE(values, lane) = READ_ONLY(GeometryEntry(args, Smaller(cell + lane, args->end_cell - 1), entry));
  return values;
}

// Every thread of a block on the GPU calls this.
INLINE void AddEnergy(const FusedArguments *args, reals energy) {
#if WITH_ENERGY
  energy = SumOverThreads(energy, 32);
  const unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (threadIdx.x % 32 == 0) atomicAdd(args->energy + warp % PARTIAL_SUMS, energy);
#endif
}
