// Multigrid behaves as any PC of PETSc's.
#include "support.h"

static TestDomain CreateDiffusion(PetscInt across) {
  TestDomain domain = TestDomainCreate(CreateSquare(across), CURLEW_H1, true);
  AddBuiltIn(domain.form, "diffusion_reaction", 2, 3);
  return domain;
}

static PC PcOf(KSP ksp) {
  PC pc;
  OK(KSPGetPC(ksp, &pc));
  return pc;
}

static void TwoSolversKeepTheirOwnOptions(PETSC_UNUSED void **state) {
  const char options[] =
      "-multigrid_steps 9 -light_multigrid_steps 1 -heavy_multigrid_steps 6 -heavy_coarse_pc_type redundant";
  TestDomain domain = CreateDiffusion(12);
  KSP light = CreateSolver(domain.form, domain.form, "light_", options);
  KSP heavy = CreateSolver(domain.form, domain.form, "heavy_", options);

  const PetscInt many = CountIterations(light), few = CountIterations(heavy);
  assert_true(few < many);
  ASSERT_SAYS(ViewOf(light), " 1 steps");
  ASSERT_SAYS(ViewOf(light), "inverse: 121 unknowns");
  ASSERT_SAYS(ViewOf(heavy), " 6 steps");
  ASSERT_SAYS(ViewOf(heavy), "(heavy_coarse_)");
  assert_int_equal(CountIterations(light), many);
  OK(KSPDestroy(&light));
  assert_int_equal(CountIterations(heavy), few);
  OK(KSPDestroy(&heavy));
  TestDomainDestroy(&domain);
}

// The cycle is that of its own form, whatever the operator.
static void OneFormPreconditionsAnother(PETSC_UNUSED void **state) {
  TestDomain domain = CreateDiffusion(12);
  CurlewForm shifted = TestDomainAddForm(&domain);
  AddBuiltIn(shifted, "diffusion_reaction", 2, 300);
  KSP own = CreateSolver(domain.form, domain.form, NULL, NULL), mixed = CreateSolver(domain.form, shifted, NULL, NULL);
  KSP other = CreateSolver(shifted, shifted, NULL, NULL);
  Vec x = CreateRandomVector(MatrixOf(shifted)), y, z;

  const PetscInt iterations = CountIterations(mixed);
  assert_true(iterations > CountIterations(own) && iterations <= 25);
  OK(MatCreateVecs(MatrixOf(shifted), &y, &z));
  OK(PCApply(PcOf(mixed), x, y));
  OK(PCApply(PcOf(other), x, z));
  ASSERT_BELOW(Distance(y, z), 1e-5);
  for (Vec *vector = (Vec[]){x, y, z, NULL}; *vector; vector++) OK(VecDestroy(vector));
  for (KSP *ksp = (KSP[]){own, mixed, other, NULL}; *ksp; ksp++) OK(KSPDestroy(ksp));
  TestDomainDestroy(&domain);
}

static void ResetKeepsTheSettingsAndTakesAnotherSize(PETSC_UNUSED void **state) {
  TestDomain small = CreateDiffusion(6), large = CreateDiffusion(12);
  KSP ksp = CreateSolver(small.form, small.form, NULL, "-multigrid_steps 3");

  ASSERT_SAYS(ViewOf(ksp), PCCURLEWMG);
  assert_null(strstr(ViewOf(ksp), "V-cycle"));
  const PetscInt first = CountIterations(ksp);
  for (int again = 0; again < 2; again++) {
    Mat matrix = MatrixOf(again ? large.form : small.form);
    OK(KSPReset(ksp));
    assert_null(strstr(ViewOf(ksp), "V-cycle"));
    OK(KSPSetOperators(ksp, matrix, matrix));
    const PetscInt iterations = CountIterations(ksp);
    assert_true(iterations >= first && iterations <= first + again);
    ASSERT_SAYS(ViewOf(ksp), again ? " 529 unknowns, matrix-free, 3 steps" : " 121 unknowns, matrix-free, 3 steps");
  }
  OK(KSPDestroy(&ksp));
  TestDomainDestroy(&small);
  TestDomainDestroy(&large);
}

static void NewOperatorsGiveNewLevelsUnlessReused(PETSC_UNUSED void **state) {
  TestDomain domain = CreateDiffusion(12);
  CurlewForm massive = TestDomainAddForm(&domain);
  AddBuiltIn(massive, "diffusion_reaction", 2, 1e4);
  KSP ksp = CreateSolver(domain.form, domain.form, NULL, NULL), fresh = CreateSolver(massive, massive, NULL, NULL);

  assert_true(CountIterations(ksp) <= 10);
  OK(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
  OK(KSPSetOperators(ksp, MatrixOf(massive), MatrixOf(massive)));
  assert_true(CountIterations(ksp) > 2 * CountIterations(fresh));
  OK(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
  assert_int_equal(CountIterations(ksp), CountIterations(fresh));
  OK(KSPDestroy(&ksp));
  OK(KSPDestroy(&fresh));
  TestDomainDestroy(&domain);
}

static void NewSettingsTakeEffectAtTheNextSolve(PETSC_UNUSED void **state) {
  TestDomain domain = CreateDiffusion(12);
  KSP ksp = CreateSolver(domain.form, domain.form, NULL, "-multigrid_steps 1");
  CurlewMultigridSettings settings;

  const PetscInt many = CountIterations(ksp);
  OK(CurlewPCGetMultigridSettings(PcOf(ksp), &settings));
  assert_true(settings.smoothing.num_steps == 1 && settings.smoothing.steps[0] == 1);
  settings.smoothing.steps[0] = 5;
  OK(CurlewPCSetMultigridSettings(PcOf(ksp), &settings));
  assert_true(CountIterations(ksp) < many);
  ASSERT_SAYS(ViewOf(ksp), " 5 steps");
  OK(PCSetType(PcOf(ksp), PCJACOBI));
  assert_true(CountIterations(ksp) > 2 * many);
  OK(PCSetType(PcOf(ksp), PCCURLEWMG));
  assert_true(CountIterations(ksp) <= many);
  OK(KSPDestroy(&ksp));
  TestDomainDestroy(&domain);
}

static void TheMatrixAndTheCycleOutliveTheForm(PETSC_UNUSED void **state) {
  for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++) {
    TestDomain domain = TestDomainCreate(CreateSquare(12), family, true);
    AddBuiltIn(domain.form, FullTermOf(family), 2, 3);
    KSP used = CreateSolver(domain.form, domain.form, NULL, "-multigrid_direct_size 30");
    KSP unused = CreateSolver(domain.form, domain.form, NULL, "-multigrid_direct_size 30");
    const PetscInt expected = CountIterations(used);
    OK(KSPDestroy(&used));
    OK(KSPSetUp(unused));
    TestDomainDestroy(&domain);
    assert_int_equal(CountIterations(unused), expected);
    OK(KSPDestroy(&unused));
  }
}

static int CountCycles(void) {
  PetscEventPerfInfo info;
  PetscLogEvent event;
  OK(PetscLogEventGetId("PCApply", &event));
  OK(PetscLogEventGetPerfInfo(PETSC_DETERMINE, event, &info));
  return info.count;
}

// Only with a tiny beta could rounding hide an error from the method's own residual.
static void TheErrorIsBoundedWithoutAnotherCycle(PETSC_UNUSED void **state) {
  OK(PetscLogDefaultBegin());
  for (int tiny = 0; tiny < 2; tiny++) {
    TestDomain domain = TestDomainCreate(CreateSquare(12), CURLEW_HCURL, true);
    AddBuiltIn(domain.form, "maxwell", 2, tiny ? 1e-16 : 3);
    KSP ksp = CreateSolver(domain.form, domain.form, NULL, NULL);
    Vec answer = CreateRandomVector(MatrixOf(domain.form)), load, solution, error;
    CurlewOutcome outcome;
    double energy;
    OK(VecDuplicate(answer, &load));
    OK(MatMult(MatrixOf(domain.form), answer, load));
    OK(CurlewFormCreateLocalVector(domain.form, &solution));
    OK(CurlewFormCreateLocalVector(domain.form, &error));
    OK(KSPSetUp(ksp));
    const int before = CountCycles();
    OK(CurlewFormSolve(domain.form, ksp, load, solution, &outcome));
    assert_true(outcome.converged);
    assert_int_equal(CountCycles() - before, outcome.iterations + tiny);
    OK(CurlewFormGlobalToLocal(domain.form, answer, error));
    OK(VecAXPY(error, -1, solution));
    OK(CurlewFormApply(domain.form, error, solution, &energy));
    if (!tiny) ASSERT_BELOW(sqrt(energy), outcome.error);
    for (Vec *vector = (Vec[]){answer, load, solution, error, NULL}; *vector; vector++) OK(VecDestroy(vector));
    OK(KSPDestroy(&ksp));
    TestDomainDestroy(&domain);
  }
}

SOLVER_TEST_MAIN(TEST(TwoSolversKeepTheirOwnOptions), TEST(OneFormPreconditionsAnother),
                 TEST(ResetKeepsTheSettingsAndTakesAnotherSize), TEST(NewOperatorsGiveNewLevelsUnlessReused),
                 TEST(NewSettingsTakeEffectAtTheNextSolve), TEST(TheMatrixAndTheCycleOutliveTheForm),
                 TEST(TheErrorIsBoundedWithoutAnotherCycle))
