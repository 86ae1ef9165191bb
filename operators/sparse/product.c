// The product of two sparse matrices: first the rows' lengths, then their entries.
#include "runtime/scan.h"
#include "sparse/csr.h"
#include "sparse/product_kernels.h"

PetscErrorCode CsrMultiply(CurlewBackend backend, Csr left, RightFactor right, Csr *product) {
  ProductArguments args = {.left = left, .right = right};
  int longest;

  PetscFunctionBeginUser;
  PetscCall(AllocateArray(backend, left.rows, &args.counts));
  PetscCall(PrebuiltRun(backend, &BoundRow, left.rows, 0, &args));
  PetscCall(ScanCounts(backend, left.rows, args.counts, NULL, NULL, &longest));
  args.slots = CountSlots(longest);
  const size_t bytes_a_team = 3 * sizeof *args.scratch * args.slots;
  const int teams = CountTeams(backend, left.rows, bytes_a_team);
  PetscCall(CurlewAllocate(backend, teams * bytes_a_team, &args.scratch));
  PetscCall(PrebuiltRun(backend, &CountProductRow, left.rows, teams, &args));
  PetscCall(CsrCreate(backend, left.rows, right.csr.columns, &args.counts, &args.product));
  PetscCall(PrebuiltRun(backend, &FillProductRow, left.rows, teams, &args));
  PetscCall(CurlewFree(backend, &args.scratch));
  *product = args.product;
  PetscFunctionReturn(PETSC_SUCCESS);
}
