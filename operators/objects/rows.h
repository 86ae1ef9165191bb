// The rows of a restriction, for the host and for prebuilt kernels. They leave the masks out.
#pragma once

#include "kernels/arguments.h"
#include "runtime/prebuilt.h"

// The arrays of CurlewIndices; without offsets, the strides hold. A row's number is cell * nodes + node.
typedef struct {
  int nodes, components;
  int64_t cell_stride, component_stride, node_stride;
  const int32_t *offsets;
  const bool *flips, *skips;
  const int8_t *tridiagonal;
} RestrictionRows;

// One product of a row, for component 0.
typedef struct {
  int64_t entry;
  int coefficient;
} RowTerm;

// Whatever the orientation, and skipped or not.
DEVICE int64_t OffsetOfRow(const RestrictionRows rows, int64_t row) {
  return rows.offsets ? rows.offsets[row] : row / rows.nodes * rows.cell_stride + row % rows.nodes * rows.node_stride;
}

// Lists the row's non-zero terms, and returns how many there are.
DEVICE int ListTermsOfRow(const RestrictionRows rows, int64_t row, RowTerm terms[MAX_TERMS]) {
  if (rows.skips && rows.skips[row]) return 0;
  if (!rows.tridiagonal) {
    terms[0].entry = OffsetOfRow(rows, row);
    terms[0].coefficient = rows.flips && rows.flips[row] ? -1 : 1;
    return 1;
  }
  int count = 0;
  for (int d = -1; d <= 1; d++) {
    const int coefficient = rows.tridiagonal[3 * row + 1 + d];  // NOLINT(bugprone-signed-char-misuse)
    if (!coefficient || (d && row % rows.nodes == (d < 0 ? 0 : rows.nodes - 1))) continue;
    terms[count].entry = rows.offsets[row + d];
    terms[count++].coefficient = coefficient;
  }
  return count;
}

DEVICE int PackTerm(int64_t entry, int coefficient) {
  return (int)entry | (coefficient < 0 ? ~OFFSET_BITS : 0);
}
