#include "solvers/patches/pieces.h"

PetscErrorCode PieceStreamDeliver(MPI_Comm comm, PieceStream *stream) {
  PetscMPIInt ranks, *counts[2], *starts[2];  // of the words that leave, and that arrive
  int64_t *sorted, arrived = 0;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscCalloc4(ranks, &counts[0], ranks, &counts[1], ranks, &starts[0], ranks, &starts[1]));
  PetscCall(PetscMPIIntCast(stream->count, NULL));
  FOR_PIECES(piece, *stream) counts[0][piece->rank] += (PetscMPIInt)PieceWords(piece->size);
  PetscCallMPI(MPI_Alltoall(counts[0], 1, MPI_INT, counts[1], 1, MPI_INT, comm));
  for (int r = 0; r < ranks; r++) {
    starts[0][r] = r ? starts[0][r - 1] + counts[0][r - 1] : 0;
    PetscCall(PetscMPIIntCast(arrived, &starts[1][r]));
    arrived += counts[1][r];
  }
  PetscCall(PetscMalloc1(stream->count, &sorted));
  FOR_PIECES(piece, *stream) {
    memcpy(sorted + starts[0][piece->rank], piece, PieceWords(piece->size) * sizeof *sorted);
    starts[0][piece->rank] += (PetscMPIInt)PieceWords(piece->size);
  }
  for (int r = 0; r < ranks; r++) starts[0][r] -= counts[0][r];
  PetscCall(PetscFree(stream->words));
  PetscCall(PetscMalloc1(arrived, &stream->words));
  stream->count = arrived;
  PetscCallMPI(
      MPI_Alltoallv(sorted, counts[0], starts[0], MPI_INT64_T, stream->words, counts[1], starts[1], MPI_INT64_T, comm));
  PetscCall(PetscFree(sorted));
  PetscCall(PetscFree4(counts[0], counts[1], starts[0], starts[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
