// Each kernel family compiles for the oldest and a recent GPU, which takes the CUDA Toolkit but no GPU.
#include "support/harness.h"
#include "support/model.h"

static PetscErrorCode Compile(Case c, int compute_capability) {
  const Model model = ModelOf(c);
  CurlewOperator op = Build(cpu, &model);
  const PetscErrorCode code = REFUSED(CurlewOperatorCompileForCuda(op, compute_capability));
  OK(CurlewOperatorDestroy(&op));
  FreeScratch();
  return code;
}

static void EachFamilyCompiles(void **state) {
  (void)state;
  const Case straight = {CURLEW_TET, CURLEW_HCURL, 3, AFFINE, PAIRED, .data = PER_CELL, .linear = true};
  for (int c = 0; c <= COUNT(families); c++) {
    Expect(!Compile(c < COUNT(families) ? families[c] : straight, 75), refusal);
    Expect(!Compile(c < COUNT(families) ? families[c] : straight, 90), refusal);
  }
}

static void PrismsCompile(void **state) {
  (void)state;
  Expect(!Compile((Case){CURLEW_PRISM, CURLEW_HCURL, 2, MULTILINEAR, PAIRED, .cells = 13}, 90), refusal);
}

// This shows that a compiler really runs.
static void AGpuThatNeverExistedIsRefused(void **state) {
  (void)state;
  assert_true(Compile(families[0], 1));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(EachFamilyCompiles), TEST(PrismsCompile),
                                     TEST(AGpuThatNeverExistedIsRefused)};
  Start(&argc, &argv);
  if (Compile(families[0], 90) == PETSC_ERR_SUP) Skip(refusal);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
