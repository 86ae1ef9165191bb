// A patch is a set of unknowns that the smoother solves for together. Its matrix is given in pieces, one from each of
// its cells.
#pragma once

#include "runtime/prebuilt.h"

// An unknown, as its owner's rank and its index there.
typedef int64_t UnknownId;

DEVICE UnknownId UnknownIdOf(int64_t rank, int64_t index) {
  return rank << 32 | index;
}

// The lower triangle follows the unknowns, row by row. Entries off the diagonal add up over the pieces. Those on it are
// already the whole matrix's, and so stand in for all the cells that give no piece.
typedef struct {
  uint64_t patch;  // any number that no other patch has
  int32_t size;
  int32_t rank;  // that solves the patch
  UnknownId unknowns[];
} Piece;

DEVICE double *PieceEntries(const Piece *piece) {
  return (double *)(piece->unknowns + piece->size);
}

// In words of 8 bytes.
DEVICE int64_t PieceWords(int64_t size) {
  return 2 + size + size * (size + 1) / 2;
}
