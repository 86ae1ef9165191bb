// The tables by which a GPU's block sums its cells' outputs. Only a GPU uses them, but either backend can make them.
#include "fused/term.h"
#include "tests/operators/support/harness.h"

static void *Fetch(const void *array, PetscCount count, size_t size) {
  void *copy = Zeros(count, size);
  OK(CurlewCopy(backend, copy, array, count * size));
  return copy;
}

static void CheckBatch(const int32_t offsets[], const unsigned short ranks[], int size, const int entries[],
                       const unsigned short run_ends[], int runs) {
  bool *taken = Zeros(size, sizeof *taken);

  assert_int_equal(run_ends[runs - 1], size);
  for (int run = 1; run < runs; run++)
    Expect(entries[run - 1] < entries[run] && run_ends[run - 1] < run_ends[run], "runs follow the vector's order");
  for (int i = 0; i < size; i++) {
    int run = 0;
    assert_true(ranks[i] < size && !taken[ranks[i]]);
    taken[ranks[i]] = true;
    while (run_ends[run] <= ranks[i]) run++;
    Expect(entries[run] == offsets[i], "a node's rank lies in the run of its entry");
  }
}

static void RunsGroupTheNodesOfEachEntry(PETSC_UNUSED void **state) {
  enum { CELLS = 75, NODES = 10, ROWS = CELLS * NODES, BATCH_CELLS = 32, BATCH = BATCH_CELLS * NODES, BATCHES = 3 };

  for (PetscInt unknowns = 1; unknowns <= 10000; unknowns *= 100) {
    int32_t offsets[ROWS];
    CurlewRestriction restriction;
    BlockSums sums;
    Describe("%" PetscInt_FMT " unknowns", unknowns);
    for (int row = 0; row < ROWS; row++) offsets[row] = RandomBelow(unknowns);
    OK(CurlewRestrictionCreate(backend, (CurlewLayout){CELLS, NODES, 1, 0, unknowns},
                               (CurlewIndices){.offsets = offsets}, CURLEW_HOST, CURLEW_COPY, &restriction));
    OK(BlockSumsCreate(restriction, BATCH_CELLS, &sums));
    const int *first = Fetch(sums.first_runs, BATCHES + 1, sizeof *first);
    const int *entries = Fetch(sums.entries, first[BATCHES], sizeof *entries);
    const unsigned short *ranks = Fetch(sums.ranks, ROWS, sizeof *ranks);
    const unsigned short *ends = Fetch(sums.run_ends, first[BATCHES], sizeof *ends);
    for (int b = 0, row = 0; b < BATCHES; b++, row += BATCH)
      CheckBatch(offsets + row, ranks + row, PetscMin(BATCH, ROWS - row), entries + first[b], ends + first[b],
                 first[b + 1] - first[b]);
    OK(BlockSumsDestroy(backend, &sums));
    OK(CurlewRestrictionDestroy(&restriction));
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(RunsGroupTheNodesOfEachEntry)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
