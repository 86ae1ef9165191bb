// Robin problems whose solutions are in the space, solved with multigrid.
#include <curlew/solver.h>

#include "support.h"

// u = x^2 + y z in H1, and (y^2 - x z, z^2 - y x, x^2 - z y) in H(curl).
static PetscErrorCode Exact(void *context, PetscInt count, const double points[], double values[]) {
  const CurlewFamily *family = context;
  for (const double *x = points; x < points + 3 * (PetscCount)count; x += 3) {
    if (*family == CURLEW_H1) *values++ = x[0] * x[0] + x[1] * x[2];
    for (int d = 0; d < 3 && *family == CURLEW_HCURL; d++) *values++ = PetscSqr(x[(d + 1) % 3]) - x[d] * x[(d + 2) % 3];
  }
  return PETSC_SUCCESS;
}

static const char *const cell_loads[] = {
    "QFUNCTION Source(real beta, const real x[3], real v[1]) { v[0] = beta * (x[0] * x[0] + x[1] * x[2]) - 2; }",
    "QFUNCTION Source(real beta, const real x[3], real v[3]) {\n"
    "  for (int d = 0; d < 3; d++) v[d] = beta * (x[(d + 1) % 3] * x[(d + 1) % 3] - x[d] * x[(d + 2) % 3]) - 3;\n}"};

// gamma u + n . grad u, and gamma u - n x curl u.
static const char *const facet_loads[] = {
    "QFUNCTION Data(real gamma, const real x[3], const real n[3], real v[1]) {\n"
    "  v[0] = gamma * (x[0] * x[0] + x[1] * x[2]) + 2 * x[0] * n[0] + x[2] * n[1] + x[1] * n[2];\n}",
    "QFUNCTION Data(real gamma, const real x[3], const real n[3], real v[3]) {\n"
    "  for (int d = 0; d < 3; d++) {\n"
    "    const int a = (d + 1) % 3, b = (d + 2) % 3;\n"
    "    v[d] = gamma * (x[a] * x[a] - x[d] * x[b]) + 3 * (n[a] * x[a] - n[b] * x[d]);\n  }\n}"};

typedef struct {
  Mesh mesh;
  CurlewFamily family;
  int degree;
  const char *surface;  // NULL for the boundary
  double beta, gamma;
  enum { NO_TERM, UNIFORM, BY_POINT } kind;  // of gamma
} RobinProblem;

static Vec CreateLoad(TestForm made, RobinProblem p) {
  CurlewGroup boundary = FindSurface(p.mesh, NULL), surface = FindSurface(p.mesh, p.surface);
  Mat matrix;
  Vec load;

  OK(CurlewFormGetMatrix(made.form, &matrix));
  OK(MatCreateVecs(matrix, NULL, &load));
  OK(VecZeroEntries(load));
  AddTerm(made,
          (CurlewTerm){.qfunction = Parse(cell_loads[p.family]), .coefficients = {{"beta", Uniform(made, p.beta)}}},
          load);
  // The derivative's share is wanted once on the whole boundary, and gamma's only on the surface.
  const struct {
    CurlewGroup surface;
    double gamma, sign;
  } parts[] = {{boundary, 0, 1}, {surface, p.gamma, 1}, {surface, 0, -1}};
  for (int i = 0; i < COUNT(parts); i++) {
    OK(VecScale(load, parts[i].sign));
    AddTerm(made,
            (CurlewTerm){.qfunction = Parse(facet_loads[p.family]),
                         .surface = parts[i].surface,
                         .coefficients = {{"gamma", Uniform(made, parts[i].gamma)}}},
            load);
    OK(VecScale(load, parts[i].sign));
  }
  return load;
}

static PetscErrorCode Repeat(void *value, PetscInt count, const double points[], double values[]) {
  (void)points;
  for (PetscInt i = 0; i < count; i++) values[i] = *(const double *)value;
  return PETSC_SUCCESS;
}

static TestForm CreateForm(RobinProblem p) {
  TestForm made = TestFormCreate(p.mesh, p.family, p.degree, 1);
  CurlewTerm robin = {
      .built_in = "robin", .surface = FindSurface(p.mesh, p.surface), .coefficients = {{"gamma", NULL}}};
  CurlewCoefficient *gamma = &robin.coefficients[0].values;

  Describe("%s, beta %g, gamma %g", CurlewFamilyGetInfo(p.family)->name, p.beta, p.gamma);
  AddTerm(made,
          (CurlewTerm){.built_in = p.family == CURLEW_H1 ? "diffusion_reaction" : "maxwell",
                       .coefficients = {{"alpha", Uniform(made, 1)}, {"beta", Uniform(made, p.beta)}}},
          NULL);
  if (p.kind == NO_TERM) return made;
  OK(p.kind == UNIFORM
         ? CurlewCoefficientCreateUniform(made.form, 1, &p.gamma, gamma)
         : CurlewCoefficientCreateOnSurface(made.form, robin.surface, 1, (CurlewFunction){Repeat, &p.gamma}, gamma));
  AddTerm(made, robin, NULL);
  return made;
}

static KSP CreateSolver(TestForm made) {
  Mat matrix;
  KSP ksp;

  OK(CurlewFormGetMatrix(made.form, &matrix));
  OK(CurlewKSPCreate(PETSC_COMM_WORLD, backend, &ksp));
  OK(KSPSetFromOptions(ksp));
  OK(KSPSetOperators(ksp, matrix, matrix));
  return ksp;
}

// Returns multigrid's count. The error is in the energy norm, since without beta the solution need not be unique.
static PetscInt Solve(RobinProblem p) {
  TestForm made = CreateForm(p);
  KSP ksp = CreateSolver(made);
  CurlewOutcome outcome;
  double incompatible;
  Vec solution;

  Vec load = CreateLoad(made, p), exact = Interpolate(made, (CurlewFunction){Exact, &p.family});
  OK(CurlewFormMakeCompatible(made.form, ksp, load, &incompatible));
  Expect(incompatible < 1e-6, "the load is compatible");
  OK(CurlewFormCreateLocalVector(made.form, &solution));
  OK(CurlewFormSolve(made.form, ksp, load, solution, &outcome));
  Expect(outcome.converged, outcome.reason);
  OK(VecAXPY(solution, -1, exact));
  Expect(Energy(made, solution) < 1e-11 * Energy(made, exact), "the solution is exact");
  OK(VecDestroy(&solution));
  OK(VecDestroy(&exact));
  OK(VecDestroy(&load));
  OK(KSPDestroy(&ksp));
  TestFormDestroy(&made);
  return outcome.iterations;
}

static void ExpectFlatCounts(CurlewFamily family) {
  const RobinProblem cases[] = {{.beta = 0, .kind = NO_TERM},
                                {.beta = 0, .kind = UNIFORM, .gamma = 1e-3, .surface = "xmax"},
                                {.beta = 0, .kind = BY_POINT, .gamma = 10},
                                {.beta = 0, .kind = UNIFORM, .gamma = 1e6},
                                {.beta = 1, .kind = UNIFORM, .gamma = 1e6, .surface = "xmax"}};
  Mesh mesh = CreateBox(CURLEW_TET, 4, 0.2);
  PetscInt without = 0;

  for (int c = 0; c < COUNT(cases); c++) {
    RobinProblem p = cases[c];
    p.mesh = mesh, p.family = family, p.degree = 2;
    const PetscInt count = Solve(p);
    if (p.kind == NO_TERM) without = count;
    Expect(count <= without + 2, "the count stays near that without the term");
  }
  OK(CurlewMeshDestroy(&mesh));
}

// Of the load that is made for beta = 1, in a form with none.
static double FindIncompatiblePart(CurlewFamily family, double gamma) {
  RobinProblem p = {CreateBox(CURLEW_TET, 4, 0.2), family, 2, "xmax", 0, gamma, UNIFORM};
  TestForm made = CreateForm(p);
  KSP ksp = CreateSolver(made);
  double incompatible;

  p.beta = 1;
  Vec load = CreateLoad(made, p);
  OK(CurlewFormMakeCompatible(made.form, ksp, load, &incompatible));
  OK(VecDestroy(&load));
  OK(KSPDestroy(&ksp));
  TestFormDestroy(&made);
  OK(CurlewMeshDestroy(&p.mesh));
  return incompatible;
}

// The mean of u in H1 is 7 / 12.
static void OnlyWhatGammaHoldsLeavesTheNullSpace(void **state) {
  (void)state;
  ASSERT_NEAR(FindIncompatiblePart(CURLEW_H1, 0), 7.0 / 12, 1e-10);
  assert_true(FindIncompatiblePart(CURLEW_H1, 1) == 0);
  const double tied = FindIncompatiblePart(CURLEW_HCURL, 1);
  ASSERT_BELOW(0.1, tied);
  ASSERT_BELOW(tied, 0.99 * FindIncompatiblePart(CURLEW_HCURL, 0));
}

static void MultigridSolvesInH1(void **state) {
  (void)state;
  ExpectFlatCounts(CURLEW_H1);
}

static void MultigridSolvesInHcurl(void **state) {
  (void)state;
  ExpectFlatCounts(CURLEW_HCURL);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(MultigridSolvesInH1), TEST(MultigridSolvesInHcurl),
                                     TEST(OnlyWhatGammaHoldsLeavesTheNullSpace)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
