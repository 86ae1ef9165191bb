#pragma once

#include "kernels/arguments.h"
#include "sparse/csr_rows.h"

typedef struct {
  int size;              // of a cell
  const int32_t *cells;  // or NULL for the first ones
  const double *all;
  double *picked;
} PickArguments;

ITEM_KERNEL(PickCells, PickArguments) {
  args.picked[item] =
      args.all[args.cells ? args.cells[item / args.size] * (int64_t)args.size + item % args.size : item];
}

// A row for each entry of the cell vector. Unknowns beyond the matrix's columns are left out.
typedef struct {
  IndexForm form;
  IndexData index;
  Csr csr;
} RestrictionRowArguments;

ITEM_KERNEL(ListRestrictionRow, RestrictionRowArguments) {
  const IndexForm form = args.form;
  const int node = (int)item % form.nodes, component = (int)item / form.nodes % form.components;
  const int64_t cell = (int)item / (form.nodes * form.components), first = (cell * form.nodes + node) * form.terms;

  for (int t = 0; t < args.csr.width; t++) {
    const int word = form.terms ? args.index.words[first + t] : 0;
    const int64_t offset =
        form.terms ? word & OFFSET_BITS : cell * args.index.cell_stride + node * args.index.node_stride;
    const int64_t entry = offset + component * args.index.component_stride;
    args.csr.indices[item * args.csr.width + t] = word != NO_TERM && entry < args.csr.columns ? (int)entry : NO_COLUMN;
    args.csr.values[item * args.csr.width + t] =
        (word < 0 ? -1 : 1) * (form.scaled ? args.index.magnitudes[first + t] : 1);
  }
}
