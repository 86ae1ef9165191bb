// The map of a quad or hex, recomputed in registers along each line of points. This is cheaper than reading stored
// factors: a trilinear hex is 24 numbers, however many points it has.
#pragma once

#include "pointwise.h"
#include "tensor_lines.h"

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

// Along a line in x: the map and its y and z derivatives, as polynomials in x. On a trilinear hex the normals and the
// determinant are of so low a degree that they too are cheaper as polynomials, on a long enough line.
typedef struct {
  reals affine[12];
  reals position[MAP_X][3], along_y[MAP_X][3], along_z[MAP_X][3];
  reals normals[3][3][3], determinant[3];  // [axis][power][coordinate]
  real y, z, weight;
} LineMap;

enum { EXPANDS_NORMALS = GEOMETRY == GEOMETRY_CURVED && CELL_DIM == 3 && MAP_X == 2 && EXP_b };

INLINE void StageGeometry(const CellBatch batch) {
#if MAPPING == THREAD_A_CELL
  UNROLLED(entry, GEOMETRY_SIZE) batch.geometry[entry] = LoadGeometry(batch.args, batch.first_cell, entry);
#else
  const unsigned size = GEOMETRY_SIZE ? GEOMETRY_SIZE : 1;
  UNROLLED(round, (BLOCK_CELLS * GEOMETRY_SIZE + BLOCK_THREADS - 1) / BLOCK_THREADS) {
    const unsigned item = threadIdx.x + round * BLOCK_THREADS, slot = item / size;
    if (slot < batch.cells)
      StartCopy(batch.geometry + slot * GEOMETRY_STRIDE + item % size,
                GeometryEntry(batch.args, batch.first_cell + slot, item % size));
  }
#endif
}

INLINE void ExpandNormals(LineMap *map) {
  const reals *along_x = map->position[1];
  UNROLLED(c, 3) {
    const int m = (c + 1) % 3, n = (c + 2) % 3;
    UNROLLED(k, 2) {
      map->normals[0][2 * k][c] = CrossEntry(map->along_y[k], map->along_z[k], c);
      map->normals[1][k][c] = CrossEntry(map->along_z[k], along_x, c);
      map->normals[2][k][c] = CrossEntry(along_x, map->along_y[k], c);
    }
    map->normals[0][1][c] = CrossEntry(map->along_y[0], map->along_z[1], c) + map->along_y[1][m] * map->along_z[0][n] -
                            map->along_y[1][n] * map->along_z[0][m];
  }
  UNROLLED(k, 3) map->determinant[k] = Dot(along_x, map->normals[0][k]);
}

INLINE void MapLine(const CellBatch batch, const LinePlace line, LineMap *map) {
  const reals *geometry = batch.geometry + line.slot * GEOMETRY_STRIDE;
  const bool known_y = MAPPING != THREAD_A_LINE, known_z = MAPPING == THREAD_A_CELL;  // to the whole warp
  map->y = (known_y ? x_points : line_points)[line.at[1]];
  map->z = (known_z ? x_points : line_points)[line.at[2]];
  map->weight = (CELL_DIM > 1 ? (known_y ? x_weights : line_weights)[line.at[1]] : 1) *
                (CELL_DIM > 2 ? (known_z ? x_weights : line_weights)[line.at[2]] : 1);
  if (GEOMETRY == GEOMETRY_AFFINE) UNROLLED(i, GEOMETRY_SIZE) map->affine[i] = geometry[i];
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
      map->position[i][c] = in_y.value;
      map->along_y[i][c] = in_y.slope;
      map->along_z[i][c] = Horner(MAP_Y, slopes, 1, map->y).value;
    }
  }
  if (EXPANDS_NORMALS) ExpandNormals(map);
}

INLINE PointMap MapPointOnLine(const LineMap *line, real x) {
  PointMap map;
  UNROLLED(c, CELL_DIM) {
    const ValueAndSlope in_x = Horner(MAP_X, &line->position[0][c], 3, x);
    map.position[c] = in_x.value;
    map.tangents[0][c] = in_x.slope;
    map.tangents[1][c] = Horner(MAP_X, &line->along_y[0][c], 3, x).value;
    map.tangents[2][c] = Horner(MAP_X, &line->along_z[0][c], 3, x).value;
    if (EXPANDS_NORMALS) UNROLLED(a, 3) map.normals[a][c] = Horner(a ? 2 : 3, &line->normals[a][0][c], 3, x).value;
  }
  if (EXPANDS_NORMALS)
    map.determinant = Horner(3, line->determinant, 1, x).value;
  else
    FindNormals(&map);
  return map;
}

INLINE reals EvaluateOnLine(const CellBatch batch, const LineMap *line, int q, const reals *in, reals *out) {
  const real point[3] = {x_points[q], line->y, line->z};
  PointMap map;
  if (GEOMETRY == GEOMETRY_AFFINE) map = MapAffinePoint(line->affine, point);
  if (GEOMETRY == GEOMETRY_CURVED) map = MapPointOnLine(line, point[0]);
  return EvaluatePoint(batch.args->context, &map, line->weight * x_weights[q], in, out);
}
