// Gustavson's product. A team sums one row in a hash table of its own, adding one row of the right factor at a time, so
// that the order of the columns and of each sum is fixed.
#pragma once

#include "sparse/csr_rows.h"

typedef struct {
  Csr left;
  RightFactor right;
  int *counts;  // by row: a bound on its length, and then the length
  Csr product;
  // For each team: `slots` keys, which are a column plus one or else zero; each key's place in the row; and each
  // place's slot.
  int *scratch, slots;
} ProductArguments;

// A power of two, which leaves the table at most half full.
DEVICE int CountSlots(int length) {
  return length < 2 ? 2 : 1 << (33 - LeadingZeros((unsigned)length - 1));
}

typedef struct {
  int64_t start;
  int length;
} RowSpan;

DEVICE RowSpan SpanOfRow(const RightFactor right, int row) {
  RowSpan span = {0, 0};
  if (row == NO_COLUMN) return span;
  const int64_t first = right.cell_matrices ? (int64_t)(row / right.cell_rows) * right.cell_columns : row;
  span.start = RowStart(right.csr, first);
  span.length = (int)(RowStart(right.csr, first + (right.cell_matrices ? right.cell_columns : 1)) - span.start);
  return span;
}

DEVICE double RightValue(const ProductArguments args, int row, RowSpan span, int i) {
  const RightFactor right = args.right;
  const double value = ValueAt(right.csr, span.start + i);
  if (!right.cell_matrices) return value;
  return value *
         right.cell_matrices[(int64_t)(right.csr.width == 1 ? i : i / right.csr.width) * args.left.columns + row];
}

ITEM_KERNEL(BoundRow, ProductArguments) {
  int64_t bound = 0;
  FOR_ROW(k, args.left, item) bound += SpanOfRow(args.right, args.left.indices[k]).length;
  args.counts[item] = bound < args.right.csr.columns ? (int)bound : args.right.csr.columns;
}

// Fibonacci hashing with linear probing.
DEVICE int FindSlot(int keys[], int slots, int column, bool *claimed) {
  for (int slot = (int)((unsigned)column * 2654435769u >> (LeadingZeros((unsigned)slots) + 1));;
       slot = (slot + 1) & (slots - 1)) {
    const int found = SwapIfEqual(&keys[slot], 0, column + 1);
    *claimed = !found;
    if (!found || found == column + 1) return slot;
  }
}

// Gives the row's length, and leaves the table empty.
DEVICE int SumRow(const ProductArguments args, int64_t row, int lane, int team, bool with_values) {
  int *keys = args.scratch + (int64_t)team * 3 * args.slots, *places = keys + args.slots, *used = places + args.slots;
  const int64_t start = with_values ? args.product.starts[row] : 0;
  const int slots = CountSlots(with_values ? (int)(args.product.starts[row + 1] - start) : args.counts[row]);
  int count = 0;

  FOR_ROW(k, args.left, row) {
    const int right_row = args.left.indices[k];
    const RowSpan span = SpanOfRow(args.right, right_row);
    const double factor = with_values ? ValueAt(args.left, k) : 0;
    for (int first = 0; first < span.length; first += TEAM) {
      const int i = first + lane, column = i < span.length ? args.right.csr.indices[span.start + i] : NO_COLUMN;
      bool claimed = false;
      const int slot = column == NO_COLUMN ? 0 : FindSlot(keys, slots, column, &claimed);
      const int place = TeamNumber(claimed, &count);
      if (claimed) used[place] = slot;
      if (!with_values) continue;
      if (claimed) {
        places[slot] = place;
        args.product.indices[start + place] = column;
        args.product.values[start + place] = 0;
      }
      TeamSync();
      if (column != NO_COLUMN)
        AddInTeam(&args.product.values[start + places[slot]], factor * RightValue(args, right_row, span, i));
    }
  }
  TeamSync();
  FOR_TEAM(place, 0, count) keys[used[place]] = 0;
  TeamSync();
  return count;
}

TEAM_KERNEL(CountProductRow, ProductArguments) {
  const int count = SumRow(args, item, lane, team, false);
  if (!lane) args.counts[item] = count;
}

TEAM_KERNEL(FillProductRow, ProductArguments) {
  SumRow(args, item, lane, team, true);
}
