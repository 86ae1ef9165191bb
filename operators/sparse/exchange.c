// Moves rows along a halo, through the host. A star forest moves only items of one size, so this uses its lists of
// neighbours instead.
#include "sparse/local_rows.h"

// The rows that go to, or come from, each neighbour.
typedef struct {
  PetscMPIInt count;
  const PetscMPIInt *ranks;
  const PetscInt *offsets, *rows;
  const int64_t *starts;  // of the rows' entries; without them, a row is one item
} Neighbours;

static int CountRows(Neighbours neighbours) {
  return neighbours.count ? (int)neighbours.offsets[neighbours.count] : 0;
}

static int64_t FirstItem(Neighbours neighbours, int n) {
  return neighbours.starts ? neighbours.starts[neighbours.offsets[n]] : neighbours.offsets[n];
}

static PetscErrorCode Trade(PetscSF halo, MPI_Datatype type, Neighbours to, const void *sent, Neighbours from,
                            void *received) {
  MPI_Comm comm = PetscObjectComm((PetscObject)halo);
  MPI_Request *requests;
  PetscMPIInt tag, bytes;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectGetNewTag((PetscObject)halo, &tag));
  PetscCallMPI(MPI_Type_size(type, &bytes));
  PetscCall(PetscMalloc1(from.count + to.count + 1, &requests));
  for (int n = 0; n < from.count; n++)
    PetscCallMPI(MPIU_Irecv((char *)received + FirstItem(from, n) * bytes, FirstItem(from, n + 1) - FirstItem(from, n),
                            type, from.ranks[n], tag, comm, &requests[n]));
  for (int n = 0; n < to.count; n++)
    PetscCallMPI(MPIU_Isend((const char *)sent + FirstItem(to, n) * bytes, FirstItem(to, n + 1) - FirstItem(to, n),
                            type, to.ranks[n], tag, comm, &requests[from.count + n]));
  PetscCallMPI(MPI_Waitall(from.count + to.count, requests, MPI_STATUSES_IGNORE));
  PetscCall(PetscFree(requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PackRows(CurlewBackend backend, PetscLayout columns, LocalRows local, Neighbours to,
                               PetscInt first_row, HostRows *packed) {
  LocalRows picked = {.ghost_numbers = local.ghost_numbers};
  Csr selection;
  int *rows;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(CountRows(to), &rows));
  for (int i = 0; i < CountRows(to); i++) rows[i] = (int)(first_row + to.rows[i]);
  PetscCall(CsrCreateSelection(backend, CountRows(to), local.csr.rows, rows, &selection));
  PetscCall(CsrMultiply(backend, selection, (RightFactor){.csr = local.csr}, &picked.csr));
  PetscCall(LocalRowsCopyToHost(backend, columns, picked, packed));
  PetscCall(CsrDestroy(backend, &picked.csr));
  PetscCall(CsrDestroy(backend, &selection));
  PetscCall(PetscFree(rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TradeLengths(PetscSF halo, Neighbours to, const int64_t sent[], Neighbours from,
                                   int64_t **starts) {
  int64_t *lengths;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(CountRows(to) + 1, &lengths));
  PetscCall(PetscCalloc1(CountRows(from) + 1, starts));
  for (int i = 0; i < CountRows(to); i++) lengths[i] = sent[i + 1] - sent[i];
  PetscCall(Trade(halo, MPI_INT64_T, to, lengths, from, *starts + 1));
  for (int i = 0; i < CountRows(from); i++) (*starts)[i + 1] += (*starts)[i];
  PetscCall(PetscFree(lengths));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalRowsExchange(CurlewBackend backend, PetscLayout columns, LocalRows local, PetscSF halo,
                                 bool to_roots, LocalRows *arrived, const PetscInt **places) {
  Neighbours owners = {0}, users = {0};
  HostRows sent, received;
  PetscInt roots;

  PetscFunctionBeginUser;
  PetscCall(PetscSFSetUp(halo));
  PetscCall(PetscSFGetGraph(halo, &roots, NULL, NULL, NULL));
  PetscCall(PetscSFGetRootRanks(halo, &owners.count, &owners.ranks, &owners.offsets, &owners.rows, NULL));
  PetscCall(PetscSFGetLeafRanks(halo, &users.count, &users.ranks, &users.offsets, &users.rows));
  Neighbours to = to_roots ? owners : users, from = to_roots ? users : owners;
  PetscCall(PackRows(backend, columns, local, to, to_roots ? roots : 0, &sent));
  PetscCall(TradeLengths(halo, to, sent.starts, from, &received.starts));
  to.starts = sent.starts;
  from.starts = received.starts;
  PetscCall(PetscMalloc1(received.starts[CountRows(from)] + 1, &received.columns));
  PetscCall(PetscMalloc1(received.starts[CountRows(from)] + 1, &received.values));
  PetscCall(Trade(halo, MPIU_INT, to, sent.columns, from, received.columns));
  PetscCall(Trade(halo, MPI_DOUBLE, to, sent.values, from, received.values));
  PetscCall(HostRowsDestroy(&sent));
  PetscCall(LocalRowsCreate(backend, columns, CountRows(from), received, arrived));
  *places = from.rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}
