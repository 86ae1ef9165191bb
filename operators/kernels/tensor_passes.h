// Sum factorisation: the passes along z, y and x between a cell's nodes and its points, and their transposes.
//
// A pass works line by line and in place. On the GPU a block shares its cells' lines among its threads, through
// shared memory. On the CPU, and for the smallest cells on the GPU, one thread takes all the lines of its cells.
// A cell of one or two dimensions is a cube with one node along the missing axes.
#pragma once

#include "lines.h"
#include "pointwise.h"
#include "tensor_parts.h"

#if SHARES_LINES
#define FOR_LINES(item, lines, batch)                                         \
  UNROLLED(round_, ((lines)*BATCH_CELLS + BLOCK_THREADS - 1) / BLOCK_THREADS) \
    if (const unsigned item = threadIdx.x + round_ * BLOCK_THREADS; item < (lines) * (unsigned)(batch).cells)
#define FINISH_PASS() __syncthreads()
#elif ON_GPU
#define FOR_LINES(item, lines, batch) UNROLLED(item, lines)
#define FINISH_PASS()
#else
#define FOR_LINES(item, lines, batch) ROLLED(item, lines)
#define FINISH_PASS()
#endif

enum {
  POINTS_Y = CELL_DIM > 1 ? LINE_POINTS : 1,
  POINTS_Z = CELL_DIM > 2 ? LINE_POINTS : 1,
  GEOMETRY_START = (CUBE_COUNT * BATCH_CELLS * CELL_STRIDE + 1) / 2 * 2,
  SCRATCH_SIZE = GEOMETRY_START + BATCH_CELLS * GEOMETRY_SIZE
};

// The cells that a block, or a thread on its own, works on at once.
typedef struct {
  const FusedArguments *args;
  reals *scratch;
  int first_cell, cells;
} CellBatch;

// A line's cell, and its place along the two other axes.
typedef struct {
  int slot, at[3];
} LinePlace;

INLINE LinePlace PlaceLine(unsigned item, int fast_axis, unsigned fast_size, int slow_axis, unsigned slow_size) {
  LinePlace line = {SHARES_LINES ? (int)(item / (fast_size * slow_size)) : 0, {0, 0, 0}};
  line.at[fast_axis] = item % fast_size;
  line.at[slow_axis] = item / fast_size % slow_size;
  return line;
}

INLINE int NodesAlong(const PortShape port, int axis) {
  return axis < CELL_DIM ? port.line_nodes : 1;
}

INLINE LineRule RuleAlong(const PortShape port, int part, int axis) {
  const bool open = IsOpen(port, part, axis), there = axis < CELL_DIM;
  const LineRule rule = {NodesAlong(port, axis) - open, there ? LINE_POINTS : 1,
                         !there ? UNUSED
                         : open ? port.open_table
                                : port.closed_table,
                         port.derivative_table};
  return rule;
}

// The host orders the lines of the y and x passes so as to spread them over the banks of shared memory.
INLINE LinePlace PlaceAlongZ(const PortShape port, unsigned item) {
  return PlaceLine(item, 0, NodesAlong(port, 0), 1, NodesAlong(port, 1));
}

INLINE LinePlace PlaceAlongY(const PortShape port, unsigned item) {
  return Y_PASS_Z_FIRST ? PlaceLine(item, 2, POINTS_Z, 0, port.line_nodes)
                        : PlaceLine(item, 0, port.line_nodes, 2, POINTS_Z);
}

INLINE LinePlace PlaceAlongX(unsigned item) {
  return X_PASS_Z_FIRST ? PlaceLine(item, 2, POINTS_Z, 1, POINTS_Y) : PlaceLine(item, 1, POINTS_Y, 2, POINTS_Z);
}

// Lines are placed as for a part with all its nodes; an open part lacks the last ones.
INLINE bool HasLine(const PortShape port, int part, const LinePlace line, int axis) {
  return !(IsOpen(port, part, 0) && line.at[0] == port.line_nodes - 1) &&
         !(axis == 2 && IsOpen(port, part, 1) && line.at[1] == port.line_nodes - 1);
}

INLINE int NodeOnLine(const PortShape port, int part, const LinePlace line, int z) {
  const int part_nodes = port.form.nodes / port.value_size;
  return part % port.value_size * part_nodes + line.at[0] +
         RuleAlong(port, part, 0).nodes * (line.at[1] + RuleAlong(port, part, 1).nodes * z);
}

INLINE reals *LineInCube(const CellBatch batch, int cube, const LinePlace line) {
  return batch.scratch + (cube * BATCH_CELLS + line.slot) * CELL_STRIDE + line.at[0] + line.at[1] * Y_STRIDE +
         line.at[2] * Z_STRIDE;
}

INLINE reals *PartLine(const CellBatch batch, const PortShape port, int part, int cube, const LinePlace line) {
  return LineInCube(batch, CubeNumber(port, CELL_DIM, part, cube), line);
}

INLINE int StrideAlong(int axis) {
  return axis == 0 ? 1 : axis == 1 ? Y_STRIDE : Z_STRIDE;
}

INLINE void ReadLine(const reals *start, int axis, int n, reals *line) {
  UNROLLED(i, n) line[i] = start[i * StrideAlong(axis)];
}

INLINE void WriteLine(reals *start, int axis, int n, const reals *line) {
  UNROLLED(i, n) start[i * StrideAlong(axis)] = line[i];
}

INLINE void WriteAtPoints(const LineRule rule, bool derivative, const reals *at_nodes, int axis, reals *start) {
  reals at_points[LINE_SIZE];
  ToPoints(rule, derivative, at_nodes, at_points);
  WriteLine(start, axis, rule.points, at_points);
}

// Whether the x pass reads or writes a cube.
INLINE bool ReachesPoints(const PortShape port, int part, int cube) {
  return NeedsDerivative(port, CELL_DIM, part, cube) || (cube == 0 && port.value_slot != UNUSED);
}

INLINE void GatherAlongZ(const CellBatch batch, int p) {
  const PortShape port = port_shapes[p];
  if (!UsesCubes(port)) return;
  FOR_LINES(item, NodesAlong(port, 0) * NodesAlong(port, 1), batch) {
    const LinePlace line = PlaceAlongZ(port, item);
    // All the loads come first, so that they wait together.
    reals at_nodes[MAX_PARTS][LINE_SIZE];
    UNROLLED(part, PartCount(port)) {
      UNROLLED(z, RuleAlong(port, part, 2).nodes) {
        const int node = HasLine(port, part, line, 2) ? NodeOnLine(port, part, line, z) : 0;
        at_nodes[part][z] = GatherLanes(batch.args, p, batch.first_cell + line.slot, part / port.value_size, node);
      }
    }
    UNROLLED(part, PartCount(port)) {
      if (!HasLine(port, part, line, 2)) continue;
      const LineRule rule = RuleAlong(port, part, 2);
      WriteAtPoints(rule, false, at_nodes[part], 2, PartLine(batch, port, part, 0, line));
      if (ReachesPoints(port, part, 2))
        WriteAtPoints(rule, true, at_nodes[part], 2, PartLine(batch, port, part, 2, line));
    }
  }
}

INLINE void InterpolateAlongY(const CellBatch batch, int p) {
  const PortShape port = port_shapes[p];
  if (!port.has_basis) return;
  FOR_LINES(item, port.line_nodes * POINTS_Z, batch) {
    const LinePlace line = PlaceAlongY(port, item);
    UNROLLED(part, PartCount(port)) {
      if (!HasLine(port, part, line, 1)) continue;
      const LineRule rule = RuleAlong(port, part, 1);
      reals plain[LINE_SIZE], along_z[LINE_SIZE];
      reals *cubes[3];
      UNROLLED(cube, 3) cubes[cube] = PartLine(batch, port, part, cube, line);
      ReadLine(cubes[0], 1, rule.nodes, plain);
      if (ReachesPoints(port, part, 2)) ReadLine(cubes[2], 1, rule.nodes, along_z);
      if (ReachesPoints(port, part, 1)) WriteAtPoints(rule, true, plain, 1, cubes[1]);
      if (rule.table == UNUSED) continue;
      if (ReachesPoints(port, part, 0)) WriteAtPoints(rule, false, plain, 1, cubes[0]);
      if (ReachesPoints(port, part, 2)) WriteAtPoints(rule, false, along_z, 1, cubes[2]);
    }
  }
}

// Adds to in[point][slot], since two parts meet in each entry of a curl.
INLINE void InterpolateAlongX(const CellBatch batch, int p, const LinePlace line, reals in[][INPUT_SLOTS]) {
  const PortShape port = port_shapes[p];
  UNROLLED(part, PartCount(port)) {
    if (!UsesCubes(port)) {
      const reals value = GatherLanes(batch.args, p, batch.first_cell + line.slot, part, 0);
      UNROLLED(q, LINE_POINTS) in[q][port.value_slot + part] = value;
      continue;
    }
    const LineRule rule = RuleAlong(port, part, 0);
    UNROLLED(cube, CELL_DIM) {
      if (!ReachesPoints(port, part, cube)) continue;
      reals at_nodes[LINE_SIZE], at_points[LINE_SIZE];
      ReadLine(PartLine(batch, port, part, cube, line), 0, rule.nodes, at_nodes);
      if (cube == 0 && port.value_slot != UNUSED) {
        ToPoints(rule, false, at_nodes, at_points);
        UNROLLED(q, LINE_POINTS) in[q][port.value_slot + part] = at_points[q];
      }
      if (!NeedsDerivative(port, CELL_DIM, part, cube)) continue;
      ToPoints(rule, cube == 0, at_nodes, at_points);
      UNROLLED(q, LINE_POINTS) {
        in[q][DerivativeSlot(port, CELL_DIM, part, cube)] +=
            DerivativeIsSubtracted(port, part, cube) ? -at_points[q] : at_points[q];
      }
    }
  }
}

INLINE void IntegrateAlongX(const CellBatch batch, int p, const LinePlace line, const reals out[][OUTPUT_SLOTS]) {
  const PortShape port = port_shapes[p];
  UNROLLED(part, PartCount(port)) {
    const LineRule rule = RuleAlong(port, part, 0);
    UNROLLED(cube, CELL_DIM) {
      if (!ReachesPoints(port, part, cube)) continue;
      const bool has_values = port.value_slot != UNUSED, has_derivatives = NeedsDerivative(port, CELL_DIM, part, cube);
      reals values[LINE_SIZE], derivatives[LINE_SIZE], at_nodes[LINE_SIZE];
      UNROLLED(q, LINE_POINTS) {
        if (has_values) values[q] = out[q][port.value_slot + part];
        if (!has_derivatives) continue;
        derivatives[q] = out[q][DerivativeSlot(port, CELL_DIM, part, cube)];
        if (DerivativeIsSubtracted(port, part, cube)) derivatives[q] = -derivatives[q];
      }
      if (cube == 0)
        ToNodes(rule, has_values, values, has_derivatives, derivatives, at_nodes);
      else
        ToNodes(rule, true, derivatives, false, derivatives, at_nodes);
      WriteLine(PartLine(batch, port, part, cube, line), 0, rule.nodes, at_nodes);
    }
  }
}

// The transpose along y or z of cube `plain`, if there is one, and of the derivative's cube along that axis.
INLINE void IntegrateCubes(const CellBatch batch, const PortShape port, int part, const LinePlace line, int axis,
                           int plain, bool with_derivative, reals *at_nodes) {
  const LineRule rule = RuleAlong(port, part, axis);
  reals values[LINE_SIZE], derivatives[LINE_SIZE];
  if (plain != UNUSED) ReadLine(PartLine(batch, port, part, plain, line), axis, rule.points, values);
  if (with_derivative) ReadLine(PartLine(batch, port, part, axis, line), axis, rule.points, derivatives);
  ToNodes(rule, plain != UNUSED, values, with_derivative, derivatives, at_nodes);
}

INLINE void IntegrateAlongY(const CellBatch batch, int p) {
  const PortShape port = port_shapes[p];
  if (!port.has_basis) return;
  FOR_LINES(item, port.line_nodes * POINTS_Z, batch) {
    const LinePlace line = PlaceAlongY(port, item);
    UNROLLED(part, PartCount(port)) {
      if (!HasLine(port, part, line, 1)) continue;
      const LineRule rule = RuleAlong(port, part, 1);
      const bool first = rule.table != UNUSED || ReachesPoints(port, part, 1);
      const bool second = rule.table != UNUSED && ReachesPoints(port, part, 2);
      reals plain[LINE_SIZE], along_z[LINE_SIZE];
      if (first)
        IntegrateCubes(batch, port, part, line, 1, ReachesPoints(port, part, 0) ? 0 : UNUSED,
                       ReachesPoints(port, part, 1), plain);
      if (second) IntegrateCubes(batch, port, part, line, 1, 2, false, along_z);
      if (first) WriteLine(PartLine(batch, port, part, 0, line), 1, rule.nodes, plain);
      if (second) WriteLine(PartLine(batch, port, part, 2, line), 1, rule.nodes, along_z);
    }
  }
}

INLINE void ScatterAlongZ(const CellBatch batch, int p) {
  const PortShape port = port_shapes[p];
  FOR_LINES(item, NodesAlong(port, 0) * NodesAlong(port, 1), batch) {
    const LinePlace line = PlaceAlongZ(port, item);
    UNROLLED(part, PartCount(port)) {
      if (!HasLine(port, part, line, 2)) continue;
      reals at_nodes[LINE_SIZE];
      IntegrateCubes(batch, port, part, line, 2, 0, ReachesPoints(port, part, 2), at_nodes);
      UNROLLED(z, RuleAlong(port, part, 2).nodes) {
        ScatterLanes(batch.args, p, batch.first_cell + line.slot, part / port.value_size,
                     NodeOnLine(port, part, line, z), at_nodes[z]);
      }
    }
  }
}
