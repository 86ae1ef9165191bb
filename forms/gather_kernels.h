#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  const int32_t *cells;  // or NULL for those from `first` on
  int64_t first;
  int nodes, components;
  const int32_t *offsets;  // these three as in CurlewIndices
  const bool *flips;
  const int8_t *tridiagonal;
  const double *local;
  double *unknowns;
} GatherArguments;

DEVICE double ReadOriented(const GatherArguments args, int64_t entry, int component) {
  const double *local = args.local + component;
  double sum = 0;

  if (!args.tridiagonal) return (args.flips && args.flips[entry] ? -1 : 1) * local[args.offsets[entry]];
  for (int shift = -1; shift <= 1; shift++) {
    const int factor = (int)args.tridiagonal[3 * entry + 1 + shift];
    if (factor) sum += factor * local[args.offsets[entry + shift]];
  }
  return sum;
}

TEAM_KERNEL(GatherUnknowns, GatherArguments) {
  const int64_t cell = args.cells ? args.cells[item] : args.first + item;
  for (int c = 0; c < args.components; c++) {
    double *unknowns = &args.unknowns[(item * args.components + c) * args.nodes];
    FOR_TEAM(i, 0, args.nodes) {
      unknowns[i] = ReadOriented(args, cell * args.nodes + i, c);
    }
  }
}
