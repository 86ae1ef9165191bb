// Groups the nodes of each block's cells by the entry that they add to; see BlockSums.
#include "fused/term.h"

typedef struct {
  unsigned short *ranks, *run_ends;
  int *first_runs, *entries;
  unsigned short *counts;  // by entry of the vector; zero between batches
  PetscInt *sorted;        // the entries of one batch
} BlockSumArrays;

// The nodes are first to end - 1 of all the cells' nodes.
static PetscErrorCode AddBatch(BlockSumArrays *builder, CurlewRestriction restriction, PetscCount first, PetscCount end,
                               PetscCount batch) {
  const int32_t *offsets = restriction->arrays[OFFSETS].host;
  unsigned short *counts = builder->counts;
  const int first_run = builder->first_runs[batch];
  int runs = 0, rank = 0;

  PetscFunctionBeginUser;
  for (PetscCount i = first; i < end; i++)
    if (!counts[offsets[i]]++) builder->sorted[runs++] = offsets[i];
  PetscCall(PetscSortInt(runs, builder->sorted));
  for (int run = 0; run < runs; run++) {
    rank += counts[builder->sorted[run]];
    builder->entries[first_run + run] = (int)builder->sorted[run];
    builder->run_ends[first_run + run] = counts[builder->sorted[run]] = (unsigned short)rank;
  }
  for (PetscCount i = first; i < end; i++) builder->ranks[i] = --counts[offsets[i]];
  for (int run = 0; run < runs; run++) counts[builder->sorted[run]] = 0;
  builder->first_runs[batch + 1] = first_run + runs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSumsCreate(CurlewRestriction restriction, int cells_a_block, BlockSums *sums) {
  CurlewBackend backend = restriction->backend;
  const PetscCount size = (PetscCount)cells_a_block * restriction->layout.nodes;
  const PetscCount total = (PetscCount)restriction->layout.cells * restriction->layout.nodes;
  const PetscCount batches = (total + size - 1) / size;
  BlockSumArrays builder;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc5(total, &builder.ranks, total, &builder.run_ends, batches + 1, &builder.first_runs, total,
                         &builder.entries, size, &builder.sorted));
  PetscCall(PetscCalloc1(restriction->layout.vector_size, &builder.counts));
  builder.first_runs[0] = 0;
  for (PetscCount b = 0; b < batches; b++)
    PetscCall(AddBatch(&builder, restriction, b * size, PetscMin((b + 1) * size, total), b));
  const size_t runs = (size_t)builder.first_runs[batches];
  PetscCall(Upload(backend, builder.ranks, total * sizeof *builder.ranks, &sums->ranks));
  PetscCall(Upload(backend, builder.first_runs, (batches + 1) * sizeof *builder.first_runs, &sums->first_runs));
  PetscCall(Upload(backend, builder.entries, runs * sizeof *builder.entries, &sums->entries));
  PetscCall(Upload(backend, builder.run_ends, runs * sizeof *builder.run_ends, &sums->run_ends));
  PetscCall(PetscFree5(builder.ranks, builder.run_ends, builder.first_runs, builder.entries, builder.sorted));
  PetscCall(PetscFree(builder.counts));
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
