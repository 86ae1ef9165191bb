// KSPCURLEWCG against PETSc's own conjugate gradients.
#include "support/harness.h"
#include "support/system.h"

enum { MOST = 100 };

typedef struct {
  const System *system;
  const double *rhs, *guess;  // no guess means zero
  PCType pc;
  double rtol, atol;
  PetscInt iterations;
  bool assembled, monitored;
} Problem;

typedef struct {
  KSPConvergedReason reason;
  PetscInt iterations, recorded, monitored;
  double norm, history[MOST + 1], norms[MOST + 1];
  const double *solution, *iterates[MOST + 1];
} Outcome;

static PetscErrorCode Record(KSP ksp, PetscInt iteration, PetscReal norm, void *context) {
  Outcome *outcome = context;
  Vec iterate;
  PetscFunctionBeginUser;
  Expect(iteration == outcome->monitored++, "monitors see each iteration once");
  PetscCall(KSPBuildSolution(ksp, NULL, &iterate));
  outcome->iterates[iteration] = GatherVector(iterate);
  outcome->norms[iteration] = norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static KSP CreateSolver(const Problem *problem, bool fused) {
  const System *system = problem->system;
  Mat mat = problem->assembled ? system->assembled : system->free;
  KSP ksp;
  PC pc;

  OK(KSPCreate(PETSC_COMM_WORLD, &ksp));
  OK(fused ? CurlewKSPSetFusedCG(ksp, backend) : KSPSetType(ksp, KSPCG));
  if (!fused) OK(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  OK(KSPSetOperators(ksp, mat, strcmp(problem->pc, PCBJACOBI) == 0 ? system->assembled : mat));
  OK(KSPGetPC(ksp, &pc));
  OK(PCSetType(pc, problem->pc));
  OK(KSPSetTolerances(ksp, problem->rtol, problem->atol, PETSC_CURRENT, problem->iterations));
  OK(KSPSetInitialGuessNonzero(ksp, (PetscBool)(problem->guess != NULL)));
  return ksp;
}

// Solves twice, since nothing of one solve may reach the next. Without a guess, x starts as something else than zero.
static const Outcome *Solve(const Problem *problem, bool fused) {
  Outcome *outcome = Zeros(1, sizeof *outcome);
  KSP ksp = CreateSolver(problem, fused);
  Vec b = CreateVector(problem->system, problem->rhs);

  OK(KSPSetResidualHistory(ksp, outcome->history, MOST + 1, PETSC_TRUE));
  if (problem->monitored) OK(KSPMonitorSet(ksp, Record, outcome, NULL));
  for (int i = 0; i < 2; i++) {
    Vec x = CreateVector(problem->system, problem->guess ? problem->guess : problem->rhs);
    outcome->monitored = 0;
    OK(KSPSolve(ksp, b, x));
    outcome->solution = GatherVector(x);
    OK(VecDestroy(&x));
  }
  ExpectWithin(0, "b stays", GatherVector(b), problem->rhs, problem->system->size);
  OK(KSPGetConvergedReason(ksp, &outcome->reason));
  OK(KSPGetIterationNumber(ksp, &outcome->iterations));
  OK(KSPGetResidualNorm(ksp, &outcome->norm));
  OK(KSPGetResidualHistory(ksp, NULL, &outcome->recorded));
  OK(VecDestroy(&b));
  OK(KSPDestroy(&ksp));
  return outcome;
}

// The solves are short, since rounding grows until two runs of KSPCG itself differ by more than this allows.
static void Compare(Problem problem, KSPConvergedReason reason) {
  const PetscInt n = problem.system->size;
  const Outcome *expected = Solve(&problem, false);
  for (int monitored = 0; monitored < 2; monitored++) {
    problem.monitored = monitored;
    if (monitored) expected = Solve(&problem, false);
    const Outcome *actual = Solve(&problem, true);
    Describe("%s%s%s: reason %d after %d iterations, against %d after %d", problem.pc, problem.guess ? ", guess" : "",
             monitored ? ", monitored" : "", actual->reason, (int)actual->iterations, expected->reason,
             (int)expected->iterations);
    Expect(expected->reason == reason && actual->reason == reason, "the reason");
    Expect(actual->iterations == expected->iterations, "the iterations");
    Expect(actual->recorded == expected->recorded && actual->monitored == expected->monitored, "as many records");
    ExpectWithin(1e-11, "solution", actual->solution, expected->solution, n);
    ExpectWithin(1e-11, "last norm", &actual->norm, &expected->norm, 1);
    ExpectWithin(1e-11, "history", actual->history, expected->history, expected->recorded);
    ExpectWithin(1e-11, "monitored norms", actual->norms, expected->norms, expected->monitored);
    for (PetscInt i = 0; i < PetscMin(actual->monitored, expected->monitored); i++)
      ExpectWithin(1e-11, "iterate", actual->iterates[i], expected->iterates[i], n);
  }
}

static Problem ProblemOf(const System *system, PCType pc) {
  return (Problem){system, RandomReals(system->size), NULL, pc, 1e-2, 0, .iterations = MOST};
}

static void EachPreconditionerAndGuess(void **state) {
  (void)state;
  const PCType types[] = {PCNONE, PCJACOBI, PCBJACOBI};
  System system = CreateSystem(families[0], false);
  for (int i = 0; i < COUNT(types); i++) {
    Problem problem = ProblemOf(&system, types[i]);
    Compare(problem, KSP_CONVERGED_RTOL);
    problem.guess = RandomReals(system.size);
    Compare(problem, KSP_CONVERGED_RTOL);
  }
  DestroySystem(&system);
}

static void AnAssembledMatrixAndARankWithNothing(void **state) {
  (void)state;
  System system = CreateSystem(families[0], true);
  Problem problem = ProblemOf(&system, PCJACOBI);
  Compare(problem, KSP_CONVERGED_RTOL);
  problem.assembled = true;
  Compare(problem, KSP_CONVERGED_RTOL);
  DestroySystem(&system);
}

static void EachWayToStop(void **state) {
  (void)state;
  System system = CreateSystem(families[0], false);
  Problem problem = ProblemOf(&system, PCJACOBI);
  problem.rtol = 0, problem.atol = 1e-1;
  Compare(problem, KSP_CONVERGED_ATOL);
  problem.iterations = 3;
  Compare(problem, KSP_DIVERGED_ITS);
  problem.rhs = Zeros(system.size, sizeof(double));
  Compare(problem, KSP_CONVERGED_ATOL);
  DestroySystem(&system);
}

static void ALongSolveReachesTheSolution(void **state) {
  (void)state;
  System system = CreateSystem(families[0], false);
  const double *solution = RandomReals(system.size);
  double *rhs = Zeros(system.size, sizeof *rhs);
  AddProduct(system.dense, system.size, system.size, false, solution, rhs);
  const Outcome *outcome = Solve(&(Problem){&system, rhs, NULL, PCJACOBI, 1e-14, 0, .iterations = MOST}, true);
  assert_int_equal(outcome->reason, KSP_CONVERGED_RTOL);
  ExpectWithin(1e-11, "solution", outcome->solution, solution, system.size);
  DestroySystem(&system);
}

static void BreakdownsAreReported(void **state) {
  (void)state;
  System system = CreateSystem(families[0], false);
  Problem problem = ProblemOf(&system, PCNONE);
  const PetscInt n = system.size;
  double trace = 0;

  // The mean eigenvalue lies inside the spectrum.
  for (PetscInt i = 0; i < n; i++) trace += system.dense[i * n + i];
  OK(MatShift(system.assembled, -trace / (double)n));
  problem.assembled = true;
  assert_int_equal(Solve(&problem, true)->reason, KSP_DIVERGED_INDEFINITE_MAT);
  OK(MatShift(system.assembled, NAN));
  assert_int_equal(Solve(&problem, true)->reason, KSP_DIVERGED_NANORINF);
  DestroySystem(&system);
}

static const double *SolveAfresh(void *context) {
  return Solve(context, true)->solution;
}

static void DeterministicSolvesRepeat(void **state) {
  (void)state;
  Case crowded = families[0];
  crowded.cells = OnCuda() ? 301 : 31;
  OK(CurlewBackendSetDeterministic(backend, PETSC_TRUE));
  System system = CreateSystem(crowded, false);
  Problem problem = ProblemOf(&system, PCJACOBI);
  problem.iterations = 4;
  ExpectRepeatable(SolveAfresh, &problem, system.size);
  DestroySystem(&system);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(EachPreconditionerAndGuess),
                                     TEST(AnAssembledMatrixAndARankWithNothing),
                                     TEST(EachWayToStop),
                                     TEST(ALongSolveReachesTheSolution),
                                     TEST(BreakdownsAreReported),
                                     TEST(DeterministicSolvesRepeat)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
