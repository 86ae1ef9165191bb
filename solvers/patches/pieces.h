// Pieces in bulk, on the host.
#pragma once

#include <petscsys.h>

#include "solvers/patches/piece.h"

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
