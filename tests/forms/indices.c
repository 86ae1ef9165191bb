// A form's restrictions are made a run of cells at a time, and hold what its space gives for all cells at once.
#include "forms/form.h"
#include "support.h"

static bool AreSame(const void *actual, const void *expected, size_t bytes) {
  return !actual == !expected && (!actual || !memcmp(actual, expected, bytes));
}

// Each has some three million nodes of cells, which is more than one run.
static void LargeBlocksKeepTheirIndices(PETSC_UNUSED void **state) {
  const struct {
    CurlewShape shape;
    int cubes, degree;
  } cases[] = {{CURLEW_HEX, 21, 4}, {CURLEW_TET, 18, 4}};

  for (int c = 0; c < COUNT(cases); c++) {
    Mesh mesh = CreateBox(cases[c].shape, cases[c].cubes, 0);
    TestForm made = TestFormCreate(mesh, CURLEW_HCURL, cases[c].degree, 1);
    CurlewIndices actual, expected;
    CurlewLayout layout;
    OK(CurlewRestrictionGetIndices(made.form->discretization->blocks[0].restriction, CURLEW_HOST, &actual));
    OK(SpaceCreateIndices(made.space, 0, &layout, &expected));
    const size_t rows = (size_t)layout.cells * layout.nodes;
    Describe("shape %d", cases[c].shape);
    Expect(AreSame(actual.offsets, expected.offsets, rows * sizeof *actual.offsets), "the offsets");
    Expect(AreSame(actual.flips, expected.flips, rows), "the flips");
    Expect(AreSame(actual.tridiagonal, expected.tridiagonal, 3 * rows), "the tridiagonal");
    OK(SpaceDestroyIndices(&expected));
    TestFormDestroy(&made);
    OK(CurlewMeshDestroy(&mesh));
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(LargeBlocksKeepTheirIndices)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
