// From cells' matrices to their pieces.
#pragma once

#include "solvers/patches/piece.h"

// An item is a cell, whose pieces still list the rows of its matrix in place of their unknowns.
typedef struct {
  int cells, nodes, size;
  const bool *flips;  // this and the next are as in CurlewIndices
  const int8_t *tridiagonal;
  const double *matrices;  // [column][cell][row]
  const int64_t *starts;   // by cell, in the words
  int64_t *words;
} PieceArguments;

// The weight of the row's unknown in the cell's own row + step.
DEVICE int FindWeight(const PieceArguments *args, int64_t cell, int row, int step) {
  const int node = row % args->nodes + step;

  if (node < 0 || node >= args->nodes) return 0;
  if (args->tridiagonal) return args->tridiagonal[3 * (cell * args->nodes + node) + 1 - step];
  return args->flips && args->flips[cell * args->nodes + node] ? -1 : 1;
}

DEVICE double FindEntry(const PieceArguments *args, int64_t cell, int row, int column) {
  const int reach = args->tridiagonal ? 1 : 0;
  double sum = 0;

  for (int j = -reach; j <= reach; j++) {
    const int right = FindWeight(args, cell, column, j);
    for (int i = -reach; right && i <= reach; i++) {
      const int left = FindWeight(args, cell, row, i);
      if (left)
        sum += left * right * args->matrices[((int64_t)(column + j) * args->cells + cell) * args->size + row + i];
    }
  }
  return sum;
}

// Off the diagonal.
TEAM_KERNEL(AddToPieces, PieceArguments) {
  for (int64_t at = args.starts[item]; at < args.starts[item + 1];) {
    const Piece *piece = (const Piece *)(args.words + at);
    double *row = PieceEntries(piece);
    for (int i = 0; i < piece->size; row += ++i)
      FOR_TEAM(j, 0, i) row[j] += FindEntry(&args, item, (int)piece->unknowns[j], (int)piece->unknowns[i]);
    at += PieceWords(piece->size);
  }
}
