#include "runtime/scan.h"

#include "runtime/scan_kernels.h"

PetscErrorCode ScanCounts(CurlewBackend backend, int64_t size, const int counts[], int64_t starts[], int64_t *sum,
                          int *most) {
  const int64_t piece = PetscMax(size >> 14, 32), pieces = size / piece + 1;
  Tally *tallies, *on_host, all = {0, 0};

  PetscFunctionBeginUser;
  PetscCall(AllocateArray(backend, pieces, &tallies));
  PetscCall(PetscMalloc1(pieces, &on_host));
  PetscCall(RUN(backend, TallyPieces, pieces, size, piece, counts, tallies, NULL));
  PetscCall(CurlewCopy(backend, on_host, tallies, pieces * sizeof *tallies));
  for (int64_t p = 0; p < pieces; p++) {
    const Tally own = on_host[p];
    on_host[p] = all;
    all = (Tally){all.sum + own.sum, PetscMax(all.most, own.most)};
  }
  if (starts) PetscCall(CurlewCopy(backend, tallies, on_host, pieces * sizeof *tallies));
  if (starts) PetscCall(RUN(backend, ScanPieces, pieces, size, piece, counts, tallies, starts));
  if (sum) *sum = all.sum;
  if (most) *most = (int)all.most;
  PetscCall(PetscFree(on_host));
  PetscCall(CurlewFree(backend, &tallies));
  PetscFunctionReturn(PETSC_SUCCESS);
}
