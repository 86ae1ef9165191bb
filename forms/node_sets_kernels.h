// An item is a piece: members of one set, from starts[item] to starts[item + 1] - 1.
#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  const int *starts, *members;
  double *by_piece;
  const double *a, *b;  // NULL stands for ones
  double *vector;
  bool adds;
} PieceArguments;

TEAM_KERNEL(SumOverPiece, PieceArguments) {
  double sum = 0;
  FOR_TEAM(k, args.starts[item], args.starts[item + 1]) {
    const int i = args.members[k];
    sum += (args.a ? args.a[i] : 1) * (args.b ? args.b[i] : 1);
  }
  sum = TeamSum(sum, TEAM);
  if (!lane) args.by_piece[item] = sum;
}

TEAM_KERNEL(SpreadOverPiece, PieceArguments) {
  FOR_TEAM(k, args.starts[item], args.starts[item + 1]) {
    const int i = args.members[k];
    args.vector[i] = (args.adds ? args.vector[i] : 0) + args.by_piece[item] * (args.a ? args.a[i] : 1);
  }
}
