#pragma once

#include "sparse/csr_rows.h"

// Colours count from 1.
typedef struct {
  const double *colours;  // by row
  int colour;
  double *vector;
} ProbeArguments;

ITEM_KERNEL(MarkColour, ProbeArguments) {
  args.vector[item] = args.colours[item] == args.colour;
}

typedef struct {
  Csr matrix;            // whose values are at first their columns' colours
  const double *images;  // [colour][row]
} ImageArguments;

ITEM_KERNEL(TakeFromImages, ImageArguments) {
  FOR_ROW(k, args.matrix, item)
    args.matrix.values[k] = args.images[((int64_t)args.matrix.values[k] - 1) * args.matrix.rows + item];
}
