// One-dimensional interpolation and differentiation of a line held in registers.
//
// Nodes and points are symmetric about 0. So a line is folded into its even half followed by its odd half, which
// interpolation keeps apart and differentiation swaps: half the products of the plain matrix. With F the fold,
// a matrix is F^T T F, where T is its table in `folded_tables`, and its transpose is F^T T^T F. A modal basis has
// even and odd eigenvectors in place of points, which stay folded: its matrix is T F.
#pragma once

#include "portable.h"

INLINE void Fold(int n, const reals *line, reals *folded) {
  UNROLLED(i, n / 2) {
    folded[i] = line[i] + line[n - 1 - i];
    folded[(n + 1) / 2 + i] = line[i] - line[n - 1 - i];
  }
  if (n % 2) folded[n / 2] = line[n / 2];
}

INLINE void Unfold(int n, const reals *folded, reals *line) {
  UNROLLED(i, n / 2) {
    line[i] = folded[i] + folded[(n + 1) / 2 + i];
    line[n - 1 - i] = folded[i] - folded[(n + 1) / 2 + i];
  }
  if (n % 2) line[n / 2] = folded[n / 2];
}

// The nodes and points along one axis. `table` is UNUSED where they coincide.
typedef struct {
  int nodes, points, table, derivative_table;
} LineRule;

// to += T from, or T^T from. A table lists only the entries that the symmetry leaves, row by row: it has to stay in
// the GPU's 2 kB constant cache.
INLINE void MultiplyFolded(const LineRule rule, bool derivative, bool transposed, const reals *from, reals *to) {
  int next = derivative ? rule.derivative_table : rule.table;
  UNROLLED(q, rule.points) {
    UNROLLED(p, rule.nodes) {
      const bool same_half = (q < (rule.points + 1) / 2) == (p < (rule.nodes + 1) / 2);
      if (same_half != derivative) to[transposed ? p : q] += folded_tables[next++] * from[transposed ? q : p];
    }
  }
}

INLINE void ToPoints(const LineRule rule, bool derivative, const reals *at_nodes, reals *at_points) {
  if (!derivative && rule.table == UNUSED) {
    UNROLLED(i, rule.points) at_points[i] = at_nodes[i];
    return;
  }
  reals folded[LINE_SIZE], sums[LINE_SIZE];
  Fold(rule.nodes, at_nodes, folded);
  UNROLLED(q, rule.points) sums[q] = EmptySum();
  MultiplyFolded(rule, derivative, false, folded, sums);
  if (MODAL)
    UNROLLED(q, rule.points) at_points[q] = sums[q];
  else
    Unfold(rule.points, sums, at_points);
}

// The sum of both transposes of ToPoints; a line that is not there is not read.
INLINE void ToNodes(const LineRule rule, bool has_values, const reals *values, bool has_derivatives,
                    const reals *derivatives, reals *at_nodes) {
  const bool interpolated = has_values && rule.table != UNUSED;
  reals folded[LINE_SIZE], sums[LINE_SIZE];
  UNROLLED(p, rule.nodes) sums[p] = at_nodes[p] = EmptySum();
  if (interpolated) {
    Fold(rule.points, values, folded);
    MultiplyFolded(rule, false, true, MODAL ? values : folded, sums);
  }
  if (has_derivatives) {
    Fold(rule.points, derivatives, folded);
    MultiplyFolded(rule, true, true, folded, sums);
  }
  if (interpolated || has_derivatives) Unfold(rule.nodes, sums, at_nodes);
  if (has_values && !interpolated)
    UNROLLED(p, rule.nodes) at_nodes[p] += values[p];
}
