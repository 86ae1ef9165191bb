// One quadrature point: reference quantities to physical ones, the QFunction, and back.
#pragma once

#include "ports.h"
#include "restrict.h"

// Defined after the user's file.
INLINE void CallQFunction(const void *restrict context, const real *in, real *out);

typedef struct {
  reals position[3];
  reals tangents[3][3];  // the Jacobian's columns
} PointMap;

// Lanes past the last cell repeat it, and write nothing.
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
  const PortData data = args->ports[port];
  UNROLLED(lane, LANES) {
    if (cell + lane >= args->end_cell) break;
    ScatterNode(port_shapes[port].form, data.index, data.vector, cell + lane, component, node, LANE(values, lane));
  }
}

// An affine cell has its tangents, then the image of the origin; a curved tensor cell, the coefficients of its map.
INLINE reals LoadGeometry(const FusedArguments *args, int cell, int entry) {
  const int size = GEOMETRY == GEOMETRY_AFFINE ? CELL_DIM * CELL_DIM : GEOMETRY_SIZE;
  reals values;
  UNROLLED(lane, LANES) {
    const long long own = Smaller(cell + lane, args->end_cell - 1);
    const real *source = entry < size ? args->geometry + own * size : args->origins + own * CELL_DIM - size;
    LANE(values, lane) = READ_ONLY(source + entry);
  }
  return values;
}

INLINE PointMap MapAffinePoint(const reals *geometry, const real point[3]) {
  PointMap map;
  UNROLLED(c, CELL_DIM) {
    map.position[c] = GEOMETRY_SIZE > CELL_DIM * CELL_DIM ? geometry[CELL_DIM * CELL_DIM + c] : EmptySum();
    UNROLLED(a, CELL_DIM) {
      map.tangents[a][c] = geometry[a * CELL_DIM + c];
      map.position[c] += map.tangents[a][c] * point[a];
    }
  }
  return map;
}

// Normal a is the determinant times the gradient of reference coordinate a.
INLINE reals FindNormals(const reals tangents[3][3], reals normals[3][3]) {
  UNROLLED(a, CELL_DIM) {
    UNROLLED(c, CELL_DIM) {
      const int b = (a + 1) % CELL_DIM, d = (a + 2) % 3, m = (c + 1) % CELL_DIM, n = (c + 2) % 3;
      if (CELL_DIM == 3) normals[a][c] = tangents[b][m] * tangents[d][n] - tangents[b][n] * tangents[d][m];
      if (CELL_DIM == 2) normals[a][c] = a == c ? tangents[b][m] : -tangents[b][m];
      if (CELL_DIM == 1) normals[a][c] = InAllLanes(1);
    }
  }
  reals determinant = EmptySum();
  UNROLLED(c, CELL_DIM) determinant += tangents[0][c] * normals[0][c];
  return determinant;
}

// to = scale * M from for each vector in `from`, where M has the given columns, or rows if transposed.
INLINE void Transform(const reals columns[3][3], bool transposed, reals scale, int size, const reals *from, reals *to) {
  UNROLLED(i, size) {
    const int first = i / CELL_DIM * CELL_DIM, row = i % CELL_DIM;
    reals sum = EmptySum();
    UNROLLED(k, CELL_DIM) sum += (transposed ? columns[row][k] : columns[k][row]) * from[first + k];
    to[i] = scale * sum;
  }
}

// Inputs are pushed forward, with scale 1 / det J. Outputs are pulled back, with the weight signed as det J.
INLINE void MapRange(const SlotRange range, const PointMap *map, const reals normals[3][3], reals scale, reals volume,
                     const reals *from, reals *to) {
  from += range.slot;
  to += range.slot;
  if (range.map == MAP_COVARIANT)
    Transform(normals, range.output, scale, range.size, from, to);
  else if (range.map == MAP_CONTRAVARIANT)
    Transform(map->tangents, range.output, scale, range.size, from, to);
  else
    UNROLLED(i, range.size) {
      if (range.map == MAP_WEIGHT)
        to[i] = volume;
      else if (range.map == MAP_POSITION)
        to[i] = map->position[i];
      else if (range.map == MAP_DENSITY)
        to[i] = scale * from[i];
      else
        to[i] = range.map == MAP_SCALAR && range.output ? volume * from[i] : from[i];
    }
}

// Returns the point's share of x . A x, if that is wanted.
INLINE reals EvaluatePoint(const void *context, const PointMap *map, real weight, const reals *in, reals *out) {
  reals normals[3][3], physical_in[INPUT_SLOTS], physical_out[OUTPUT_SLOTS];
  const reals determinant = GEOMETRY == GEOMETRY_NONE ? InAllLanes(1) : FindNormals(map->tangents, normals);
  const reals inverse = Reciprocal(determinant);
  const reals signed_weight =
      GEOMETRY == GEOMETRY_NONE ? InAllLanes(weight) : WithSignOf(InAllLanes(weight), determinant);
  const reals volume = signed_weight * determinant;

#define MAP_INPUT(r) MapRange(slot_ranges[r], map, normals, inverse, volume, in, physical_in);
  EACH_INPUT_RANGE(MAP_INPUT)
  FOR_LANES(lane) {
    real lane_in[INPUT_SLOTS], lane_out[OUTPUT_SLOTS] = {0};
    UNROLLED(i, PARAMETER_SLOTS) lane_in[i] = LANE(physical_in[i], lane);
    CallQFunction(context, lane_in, lane_out);
    UNROLLED(i, OUTPUT_SLOTS) LANE(physical_out[i], lane) = lane_out[i];
  }
  reals energy = EmptySum();
#define MAP_OUTPUT(r)                                                               \
  MapRange(slot_ranges[r], map, normals, signed_weight, volume, physical_out, out); \
  if (WITH_ENERGY && slot_ranges[r].partner != UNUSED)                              \
    UNROLLED(i, slot_ranges[r].size) energy += in[slot_ranges[r].partner + i] * out[slot_ranges[r].slot + i];
  EACH_OUTPUT_RANGE(MAP_OUTPUT)
  return energy;
}

// Every thread of the block calls this.
INLINE void AddEnergy(const FusedArguments *args, reals energy) {
#if WITH_ENERGY
  energy = SumOverThreads(energy, 32);
  const unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (threadIdx.x % 32 == 0) AddTo(args->energy + warp % PARTIAL_SUMS, energy);
#endif
}
