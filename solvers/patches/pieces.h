// A patch is a set of unknowns that the smoother solves for together. Its matrix is given in pieces, one from each of
// its cells.
#pragma once

#include <petscsys.h>

// An unknown, as its owner's rank and its index there.
typedef int64_t UnknownId;

static inline UnknownId UnknownIdOf(PetscInt rank, PetscInt index) {
  return (UnknownId)rank << 32 | index;
}

// The lower triangle follows the unknowns, row by row. Entries off the diagonal add up over the pieces. Those on it are
// already the whole matrix's, and so stand in for all the cells that give no piece.
typedef struct {
  uint64_t patch;  // any number that no other patch has
  int32_t size;
  PetscMPIInt rank;  // that solves the patch
  UnknownId unknowns[];
} Piece;

static inline double *PieceEntries(const Piece *piece) {
  return (double *)(piece->unknowns + piece->size);
}

// In words of 8 bytes.
static inline int64_t PieceWords(int64_t size) {
  return 2 + size + size * (size + 1) / 2;
}

// Pieces one after another, from PetscMalloc.
typedef struct {
  int64_t count, *words;
} PieceStream;

#define FOR_PIECES(piece, stream)                                                                            \
  for (const Piece *(piece) = (Piece *)(stream).words; (int64_t *)(piece) - (stream).words < (stream).count; \
       (piece) = (Piece *)((int64_t *)(piece) + PieceWords((piece)->size)))

// Collective. Replaces the pieces by those that are for this rank.
PetscErrorCode PieceStreamDeliver(MPI_Comm comm, PieceStream *stream);

typedef struct {
  int count;
  const Piece **pieces;
} Patch;
