// The steps of classical coarsening and interpolation, by rows. Arrays by unknown have room for the ghosts.
#pragma once

#include "runtime/noise.h"
#include "sparse/csr_rows.h"

// A state above zero is the weight of an unknown that is not decided yet.
enum { STATE_FINE = -1, STATE_COARSE = -2 };

typedef struct {
  Csr matrix;
  int64_t first_row;
  double strength;
  double *signs;       // of the diagonal; zero where it dominates its row, so that smoothing leaves no error
  double *thresholds;  // the least coupling on which an unknown depends; infinite if there is none
  double *excess;      // the row's sum, if that is positive
  double *states, *next_states;
  int *flags;
  Csr result;
} ClassicalArguments;

// Only entries against the diagonal's sign couple: stretched cells have large ones of the other sign in their weak
// directions.
DEVICE double Coupling(const ClassicalArguments args, int64_t row, int64_t entry) {
  const int column = args.matrix.indices[entry];
  return column != row && args.signs[column] != 0 ? -args.signs[row] * args.matrix.values[entry] : 0;
}

ITEM_KERNEL(FindDominantRows, ClassicalArguments) {
  double diagonal = 0, sum = 0;
  FOR_ROW(k, args.matrix, item) {
    if (args.matrix.indices[k] == item) diagonal += args.matrix.values[k];
    sum += args.matrix.values[k];
  }
  args.signs[item] = diagonal == 0 || sum / diagonal > 0.9 ? 0 : copysign(1.0, diagonal);
}

ITEM_KERNEL(FindThresholds, ClassicalArguments) {
  double strongest = 0, sum = 0;
  FOR_ROW(k, args.matrix, item) {
    strongest = fmax(strongest, Coupling(args, item, k));
    if (args.signs[args.matrix.indices[k]] != 0) sum += args.matrix.values[k];
  }
  args.thresholds[item] = strongest > 0 ? args.strength * strongest : INFINITY;
  args.excess[item] = fmax(args.signs[item] * sum, 0.0);
}

// The weight counts the unknowns that depend on this one, as if the matrix were symmetric.
ITEM_KERNEL(WeighUnknowns, ClassicalArguments) {
  int dependants = 0;
  FOR_ROW(k, args.matrix, item) dependants += Coupling(args, item, k) >= args.thresholds[args.matrix.indices[k]];
  args.states[item] =
      isinf(args.thresholds[item]) ? (double)STATE_FINE : dependants + 1 + Noise(args.first_row + item + 1);
}

ITEM_KERNEL(PromoteHeaviest, ClassicalArguments) {
  const double state = args.states[item];
  bool heaviest = state > 0;
  if (heaviest)
    FOR_ROW(k, args.matrix, item) {
      const int other = args.matrix.indices[k];
      if (args.states[other] > state && Coupling(args, item, k) >= fmin(args.thresholds[item], args.thresholds[other]))
        heaviest = false;
    }
  args.next_states[item] = heaviest ? (double)STATE_COARSE : state;
}

// Raises the first flag if the unknown stays undecided.
ITEM_KERNEL(DemoteDependants, ClassicalArguments) {
  double state = args.next_states[item];
  if (state > 0)
    FOR_ROW(k, args.matrix, item) {
      if (args.next_states[args.matrix.indices[k]] == STATE_COARSE && Coupling(args, item, k) >= args.thresholds[item])
        state = STATE_FINE;
    }
  args.states[item] = state;
  if (state > 0) args.flags[0] = 1;
}

ITEM_KERNEL(FlagCoarse, ClassicalArguments) {
  args.flags[item] = args.states[item] == STATE_COARSE;
}

// The injection, whose starts count the coarse unknowns before each row.
ITEM_KERNEL(NumberCoarse, ClassicalArguments) {
  FOR_ROW(k, args.result, item) {
    args.result.indices[k] = (int)k;
    args.result.values[k] = 1;
  }
}

// The result has the matrix's starts. A coarse unknown depends on itself alone.
ITEM_KERNEL(ListDependencies, ClassicalArguments) {
  const bool coarse = args.states[item] == STATE_COARSE;
  FOR_ROW(k, args.matrix, item) {
    const int column = args.matrix.indices[k];
    const double coupling = Coupling(args, item, k);
    args.result.indices[k] = (coarse ? column == item : coupling >= args.thresholds[item]) ? column : NO_COLUMN;
    args.result.values[k] = coarse ? 1 : coupling;
  }
  if (coarse) args.excess[item] = 0;
}

// Turns that list into each unknown's shares of its coarse neighbours. They leave out the mean share of a fine one,
// which stands for the unknown that will be interpolated through this.
ITEM_KERNEL(ShareAmongCoarse, ClassicalArguments) {
  double to_coarse = 0, to_fine = 0;
  int fine = 0;
  FOR_ROW(k, args.result, item) {
    if (args.result.indices[k] == NO_COLUMN) continue;
    if (args.states[args.result.indices[k]] == STATE_COARSE) {
      to_coarse += args.result.values[k];
    } else {
      to_fine += args.result.values[k];
      fine++;
      args.result.indices[k] = NO_COLUMN;
    }
  }
  if (to_coarse > 0)
    FOR_ROW(k, args.result, item) args.result.values[k] /= to_coarse + (fine ? to_fine / fine : 0);
}

// Keeps the largest of a row's positive weights, and scales them to the sum that a smooth error has there.
ITEM_KERNEL(KeepLargestWeights, ClassicalArguments) {
  const int width = args.result.width;
  int *columns = args.result.indices + item * width;
  double *weights = args.result.values + item * width, sum = 0, kept = 0;

  for (int i = 0; i < width; i++) {
    columns[i] = NO_COLUMN;
    weights[i] = 0;
  }
  FOR_ROW(k, args.matrix, item) {
    const double weight = args.matrix.values[k];
    int i = width - 1;
    sum += weight;
    if (weight <= weights[i]) continue;
    for (; i > 0 && weights[i - 1] < weight; i--) {
      columns[i] = columns[i - 1];
      weights[i] = weights[i - 1];
    }
    columns[i] = args.matrix.indices[k];
    weights[i] = weight;
  }
  for (int i = 0; i < width; i++) kept += weights[i];
  for (int i = 0; i < width && weights[i] > 0; i++) weights[i] = weights[i] / kept * (sum / (sum + args.excess[item]));
}

// A floating piece that has shrunk to one unknown has only rounding, of either sign, on its diagonal.
ITEM_KERNEL(ClearLoneUnknowns, ClassicalArguments) {
  FOR_ROW(k, args.matrix, item)
    if (args.matrix.indices[k] != item && args.matrix.values[k] != 0) return;
  FOR_ROW(k, args.matrix, item) args.matrix.values[k] = 0;
}
