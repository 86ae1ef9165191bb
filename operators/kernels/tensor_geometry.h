// The map of a quad or hex, recomputed in registers along each line of points. This is cheaper than reading stored
// factors: a trilinear hex is 24 numbers, however many points it has.
#pragma once

#include "tensor_passes.h"

// A curved cell's map is a polynomial, with coefficients [coordinate][z power][y power][x power].
enum { MAP_X = GEOMETRY_DEGREE + 1, MAP_Y = CELL_DIM > 1 ? MAP_X : 1, MAP_Z = CELL_DIM > 2 ? MAP_X : 1 };

typedef struct {
  reals value, slope;
} ValueAndSlope;

INLINE ValueAndSlope Horner(int n, const reals *coefficients, int stride, real at) {
  ValueAndSlope sum = {coefficients[(n - 1) * stride], EmptySum()};
  UNROLLED(k, n - 1) {
    sum.slope = k ? sum.slope * at + sum.value : sum.value;
    sum.value = sum.value * at + coefficients[(n - 2 - k) * stride];
  }
  return sum;
}

// Along a line in x: the map and its y and z derivatives, as polynomials in x.
typedef struct {
  reals affine[12];
  reals position[3][MAP_X], along_y[3][MAP_X], along_z[3][MAP_X];
  real y, z, weight;
} LineMap;

INLINE void StageGeometry(const CellBatch batch) {
  enum { SIZE = GEOMETRY_SIZE ? GEOMETRY_SIZE : 1 };
  FOR_LINES(item, GEOMETRY_SIZE, batch) {
    batch.scratch[GEOMETRY_START + item] = LoadGeometry(batch.args, batch.first_cell + item / SIZE, item % SIZE);
  }
}

INLINE void MapLine(const CellBatch batch, const LinePlace line, LineMap *map) {
  const reals *geometry = batch.scratch + GEOMETRY_START + line.slot * GEOMETRY_SIZE;
  map->y = line_points[line.at[1]];
  map->z = line_points[line.at[2]];
  map->weight = (CELL_DIM > 1 ? line_weights[line.at[1]] : 1) * (CELL_DIM > 2 ? line_weights[line.at[2]] : 1);
  if (GEOMETRY == GEOMETRY_AFFINE)
    UNROLLED(i, GEOMETRY_SIZE) map->affine[i] = geometry[i];
  if (GEOMETRY != GEOMETRY_CURVED) return;
  UNROLLED(c, CELL_DIM) {
    UNROLLED(i, MAP_X) {
      reals values[MAP_Y], slopes[MAP_Y];
      UNROLLED(j, MAP_Y) {
        const ValueAndSlope in_z = Horner(MAP_Z, geometry + (c * MAP_Z * MAP_Y + j) * MAP_X + i, MAP_Y * MAP_X, map->z);
        values[j] = in_z.value;
        slopes[j] = in_z.slope;
      }
      const ValueAndSlope in_y = Horner(MAP_Y, values, 1, map->y);
      map->position[c][i] = in_y.value;
      map->along_y[c][i] = in_y.slope;
      map->along_z[c][i] = Horner(MAP_Y, slopes, 1, map->y).value;
    }
  }
}

INLINE reals EvaluateOnLine(const CellBatch batch, const LineMap *line, int q, const reals *in, reals *out) {
  const real point[3] = {line_points[q], line->y, line->z};
  PointMap map;
  if (GEOMETRY == GEOMETRY_AFFINE) map = MapAffinePoint(line->affine, point);
  if (GEOMETRY == GEOMETRY_CURVED)
    UNROLLED(c, CELL_DIM) {
      const ValueAndSlope in_x = Horner(MAP_X, line->position[c], 1, point[0]);
      map.position[c] = in_x.value;
      map.tangents[0][c] = in_x.slope;
      map.tangents[1][c] = Horner(MAP_X, line->along_y[c], 1, point[0]).value;
      map.tangents[2][c] = Horner(MAP_X, line->along_z[c], 1, point[0]).value;
    }
  return EvaluatePoint(batch.args->context, &map, line->weight * line_weights[q], in, out);
}
