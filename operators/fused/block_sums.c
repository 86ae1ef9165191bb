// Groups the nodes of each block's cells by the entry that they add to; see BlockSums.
#include "fused/block_sums_kernels.h"
#include "fused/term.h"
#include "runtime/scan.h"

PetscErrorCode BlockSumsCreate(CurlewRestriction restriction, int cells_a_block, BlockSums *sums) {
  CurlewBackend backend = restriction->backend;
  BlockSumArguments args = {.nodes = CountRows(restriction),
                            .batch_nodes = (int64_t)cells_a_block * restriction->layout.nodes,
                            .offsets = restriction->arrays[OFFSETS]};
  const int64_t batches = (args.nodes + args.batch_nodes - 1) / args.batch_nodes;
  int64_t runs, *run_starts;

  PetscFunctionBeginUser;
  PetscCall(AllocateArray(backend, args.nodes, &args.sorted));
  PetscCall(AllocateArray(backend, args.nodes, &args.ranks));
  PetscCall(AllocateArray(backend, batches, &args.run_counts));
  PetscCall(PrebuiltRun(backend, &RankBatchNodes, batches, 0, &args));
  PetscCall(AllocateArray(backend, batches + 1, &run_starts));
  PetscCall(ScanCounts(backend, batches, args.run_counts, run_starts, &runs, NULL));
  args.run_starts = run_starts;
  PetscCall(CurlewAllocate(backend, (batches + 1) * sizeof *args.first_runs, &args.first_runs));
  PetscCall(AllocateArray(backend, runs, &args.entries));
  PetscCall(AllocateArray(backend, runs, &args.run_ends));
  PetscCall(PrebuiltRun(backend, &ListBatchRuns, batches, 0, &args));
  *sums = (BlockSums){args.ranks, args.first_runs, args.entries, args.run_ends};
  PetscCall(CurlewFree(backend, &run_starts));
  PetscCall(CurlewFree(backend, &args.run_counts));
  PetscCall(CurlewFree(backend, &args.sorted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSumsDestroy(CurlewBackend backend, BlockSums *sums) {
  PetscFunctionBeginUser;
  PetscCall(CurlewFree(backend, &sums->ranks));
  PetscCall(CurlewFree(backend, &sums->first_runs));
  PetscCall(CurlewFree(backend, &sums->entries));
  PetscCall(CurlewFree(backend, &sums->run_ends));
  PetscFunctionReturn(PETSC_SUCCESS);
}
