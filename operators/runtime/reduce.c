#include "runtime/reduce.h"

void TotalsInclude(Totals *totals, const Totals *more) {
  for (int k = 0; k < TOTALS; k++) {
    totals->sums[k] += more->sums[k];
    Raise(&totals->maxima[k], more->maxima[k]);
  }
}

PetscErrorCode PrebuiltReduce(CurlewBackend backend, const Prebuilt *kernel, int64_t items, Pieces *pieces,
                              Totals *totals) {
  // Enough pieces to keep a GPU's memory busy, and few enough for the host to add up at once.
  const int64_t most_pieces = 4096, grain = 512;
  const int64_t size = (items / (most_pieces * grain) + 1) * grain, count = (items + size - 1) / size;
  Totals *on_host;

  PetscFunctionBeginUser;
  *pieces = (Pieces){items, size, NULL};
  PetscCall(AllocateArray(backend, count, &pieces->totals));
  PetscCall(PetscMalloc1(count, &on_host));
  PetscCall(PrebuiltRun(backend, kernel, count, 0, pieces));
  PetscCall(CurlewCopy(backend, on_host, pieces->totals, count * sizeof *on_host));
  *totals = (Totals)NO_TOTALS;
  for (int64_t p = 0; p < count; p++) TotalsInclude(totals, &on_host[p]);
  PetscCall(PetscFree(on_host));
  PetscCall(CurlewFree(backend, &pieces->totals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TotalsOverRanks(MPI_Comm comm, Totals *totals) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, totals->sums, TOTALS, MPI_DOUBLE, MPI_SUM, comm));
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, totals->maxima, TOTALS, MPI_DOUBLE, MPI_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
