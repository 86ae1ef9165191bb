// The backend's arrays, whose memory a GPU reuses and whose large uploads it stages.
#include "tests/operators/support/harness.h"

static void ReusedMemoryIsZero(void **state) {
  (void)state;
  enum { SIZE = 1000 };
  const double *values = RandomReals(SIZE), *zeros = Zeros(SIZE, sizeof *zeros);
  double *array;
  for (int round = 0; round < 3; round++) {
    OK(CurlewAllocate(backend, SIZE * sizeof *array, &array));
    assert_memory_equal(Download(backend, array, SIZE), zeros, SIZE * sizeof *array);
    OK(CurlewCopy(backend, array, values, SIZE * sizeof *array));
    OK(CurlewFree(backend, &array));
  }
}

// Too small for a stage, part of one, exactly one, and several with a rest.
static void ACopysSourceMayChangeAtOnce(void **state) {
  (void)state;
  const PetscCount sizes[] = {1001, 600001, 1 << 20, 3300001};
  for (int s = 0; s < COUNT(sizes); s++) {
    const size_t bytes = sizes[s] * sizeof(double);
    double *values = RandomReals(sizes[s]), *array = Garbage(backend, sizes[s]);
    const double *expected = Duplicate(values, sizes[s]);
    OK(CurlewCopy(backend, array, values, bytes));
    memset(values, 0, bytes);
    assert_true(!memcmp(Download(backend, array, sizes[s]), expected, bytes));
    FreeScratch();
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(ReusedMemoryIsZero), TEST(ACopysSourceMayChangeAtOnce)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
