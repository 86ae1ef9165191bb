// An item is a batch of cells; see BlockSums.
#pragma once

#include "runtime/prebuilt.h"

typedef struct {
  int64_t nodes, batch_nodes;  // of all cells, and of a whole batch
  const int32_t *offsets;
  int32_t *sorted;  // each batch's offsets, by rank
  unsigned short *ranks, *run_ends;
  int *run_counts;
  const int64_t *run_starts;
  int *first_runs, *entries;
} BlockSumArguments;

DEVICE int CountBatchNodes(const BlockSumArguments args, int64_t batch) {
  const int64_t rest = args.nodes - batch * args.batch_nodes;
  return (int)(rest < args.batch_nodes ? rest : args.batch_nodes);
}

DEVICE bool EndsRun(const int32_t sorted[], int rank, int size) {
  return rank < size && (rank + 1 == size || sorted[rank] != sorted[rank + 1]);
}

// A batch has a few hundred nodes, so each counts those before it.
TEAM_KERNEL(RankBatchNodes, BlockSumArguments) {
  const int64_t first = item * args.batch_nodes;
  const int32_t *offsets = args.offsets + first;
  const int size = CountBatchNodes(args, item);
  int runs = 0;

  for (int i = lane; i < size; i += TEAM) {
    const int32_t own = offsets[i];
    int rank = 0;
    for (int j = 0; j < size; j++) rank += offsets[j] < own + (j < i);
    args.ranks[first + i] = (unsigned short)rank;
    args.sorted[first + rank] = own;
  }
  TeamSync();
  for (int rank = 0; rank < size; rank += TEAM) TeamNumber(EndsRun(args.sorted + first, rank + lane, size), &runs);
  if (!lane) args.run_counts[item] = runs;
}

TEAM_KERNEL(ListBatchRuns, BlockSumArguments) {
  const int32_t *sorted = args.sorted + item * args.batch_nodes;
  const int size = CountBatchNodes(args, item);
  int next = (int)args.run_starts[item];

  for (int rank = lane; rank - lane < size; rank += TEAM) {
    const bool ends = EndsRun(sorted, rank, size);
    const int run = TeamNumber(ends, &next);
    if (ends) args.entries[run] = sorted[rank];
    if (ends) args.run_ends[run] = (unsigned short)(rank + 1);
  }
  if (!lane) args.first_runs[item + 1] = next;
}
