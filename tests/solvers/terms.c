// Terms, coefficients and loads on the unit square, against integrals that are known.
#include "support.h"

// constant[i] + slope[i] . (x, y), for i below `size`
typedef struct {
  int size;
  double constant[6], slope[6][2];
} AffineFunction;

static PetscErrorCode EvaluateAffine(void *context, PetscInt count, const double points[], double values[]) {
  const AffineFunction *f = context;
  for (PetscInt p = 0; p < count; p++)
    for (int i = 0; i < f->size; i++) values[p * f->size + i] = f->constant[i] + Dot(f->slope[i], &points[2 * p], 2);
  return PETSC_SUCCESS;
}

typedef enum { UNIFORM, BY_CELL, BY_POINT } Variation;

// All three have the function's integral, since they take it at the centres.
static CurlewCoefficient CreateCoefficient(const TestDomain *domain, Variation variation, AffineFunction f) {
  const PetscInt cells = CurlewMeshGetInfo(domain->mesh).cells;
  double values[6], *by_cell = Zeros(f.size * cells, sizeof *by_cell);
  CurlewCoefficient coefficient;

  for (PetscInt cell = 0; cell < cells; cell++) {
    const double *x = CurlewMeshGetCell(domain->mesh, cell).nodes;
    OK(EvaluateAffine(&f, 1, (double[]){(x[0] + x[6]) / 2, (x[1] + x[7]) / 2}, values));
    for (int i = 0; i < f.size; i++) by_cell[i * cells + cell] = values[i];
  }
  OK(EvaluateAffine(&f, 1, (double[]){0.5, 0.5}, values));
  OK(variation == UNIFORM ? CurlewCoefficientCreateUniform(domain->form, f.size, values, &coefficient)
     : variation == BY_CELL
         ? CurlewCoefficientCreateByCell(domain->form, f.size, by_cell, &coefficient)
         : CurlewCoefficientCreateByPoint(domain->form, f.size, (CurlewFunction){EvaluateAffine, &f}, &coefficient));
  return coefficient;
}

// The mean over [0, 1] of x times the coefficient x, as each variation has it on n cells.
static double FindMoment(Variation variation, int n) {
  return variation == UNIFORM ? 1. / 4 : 1. / 3 - (variation == BY_CELL) / (12. * n * n);
}

static double Test(const TestDomain *domain, Vec load, AffineFunction v) {
  Vec interpolant = CreateInterpolant(domain->space, (CurlewFunction){EvaluateAffine, &v});
  double product;

  OK(VecDot(load, interpolant, &product));
  OK(VecDestroy(&interpolant));
  return product;
}

static Vec CreateLoad(const TestDomain *domain, Variation variation, AffineFunction f) {
  CurlewCoefficient source = CreateCoefficient(domain, variation, f);
  Vec load;

  OK(CurlewVecCreate(backend, PETSC_COMM_WORLD, CurlewSpaceGetInfo(domain->space).owned, &load));
  OK(CurlewFormAddLoad(domain->form, &(CurlewTerm){.built_in = "mass", .coefficients = {{"u", source}}}, load));
  OK(CurlewCoefficientDestroy(&source));
  return load;
}

static void TermsEqualTheirFusedSum(PETSC_UNUSED void **state) {
  for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++) {
    TestDomain domain = TestDomainCreate(CreateSquare(12), family, true);
    CurlewForm sum = TestDomainAddForm(&domain);
    Mat assembled;
    Vec expected, actual;

    AddBuiltIn(domain.form, FullTermOf(family), 5, 4);
    AddBuiltIn(sum, "mass", 0, 0);
    AddBuiltIn(sum, FullTermOf(family), 2, 3);
    AddBuiltIn(sum, family == CURLEW_H1 ? "diffusion" : "curl_curl", 3, 0);
    Vec x = CreateRandomVector(MatrixOf(sum));
    OK(MatCreateVecs(MatrixOf(sum), &expected, &actual));
    OK(MatMult(MatrixOf(domain.form), x, expected));
    OK(CurlewFormAssemble(sum, &assembled));
    for (int stored = 0; stored < 2; stored++) {
      OK(MatMult(stored ? assembled : MatrixOf(sum), x, actual));
      ASSERT_BELOW(Distance(actual, expected), 1e-13);
    }
    const char options[] = "-multigrid_single 0 -multigrid_direct_size 30";
    KSP fused = CreateSolver(domain.form, domain.form, NULL, options), apart = CreateSolver(sum, sum, NULL, options);
    assert_int_equal(CountIterations(apart), CountIterations(fused));
    OK(KSPDestroy(&fused));
    OK(KSPDestroy(&apart));
    OK(MatDestroy(&assembled));
    for (Vec *vector = (Vec[]){x, expected, actual, NULL}; *vector; vector++) OK(VecDestroy(vector));
    TestDomainDestroy(&domain);
  }
}

// One QFunction serves all the forms, one after another.
static void VectorAndTensorCoefficients(PETSC_UNUSED void **state) {
  const char source[] =
      "QFUNCTION Drift(const real k[DIM][DIM], const real b[DIM], const real grad_u[DIM], real v[1], real grad_v[DIM]) "
      "{\n"
      "  for (int i = 0; i < DIM; i++) {\n"
      "    v[0] += b[i] * grad_u[i];\n"
      "    for (int j = 0; j < DIM; j++) grad_v[i] += k[i][j] * grad_u[j];\n"
      "  }\n"
      "}\n";
  const AffineFunction k = {4, {7, 2, 3, 9}, {{0}, {4, 0}, {0, 10}}}, b = {2, {5, 0}, {{0}, {6, 0}}};
  AffineFunction x = {1, {0}, {{1, 0}}}, y = {1, {0}, {{0, 1}}}, one = {.size = 1, .constant = {1}};
  CurlewQFunction qfunction;

  OK(CurlewQFunctionCreateFromSource(backend, "drift.h", source, &qfunction));
  for (Variation variation = UNIFORM; variation <= BY_POINT; variation++) {
    TestDomain domain = TestDomainCreate(CreateSquare(4), CURLEW_H1, false);
    CurlewCoefficient tensor = CreateCoefficient(&domain, variation, k),
                      vector = CreateCoefficient(&domain, variation, b);
    Vec u = CreateInterpolant(domain.space, (CurlewFunction){EvaluateAffine, &y}), product;
    OK(CurlewFormAddTerm(domain.form,
                         &(CurlewTerm){.qfunction = qfunction, .coefficients = {{"b", vector}, {"k", tensor}}}));
    OK(CurlewCoefficientDestroy(&tensor));
    OK(CurlewCoefficientDestroy(&vector));
    OK(VecDuplicate(u, &product));
    OK(MatMult(MatrixOf(domain.form), u, product));
    ASSERT_NEAR(Test(&domain, product, one), 3, 1e-12);
    ASSERT_NEAR(Test(&domain, product, x), 4 + 6 * FindMoment(variation, 4), 1e-12);
    ASSERT_NEAR(Test(&domain, product, y), 9 + 1.5, 1e-12);
    OK(VecDestroy(&u));
    OK(VecDestroy(&product));
    TestDomainDestroy(&domain);
  }
  OK(CurlewQFunctionDestroy(&qfunction));
}

static void LoadsAddTheirIntegrals(PETSC_UNUSED void **state) {
  const AffineFunction f = {2, {2, 0}, {{0}, {3, 0}}}, v = {2, {5, 0}, {{0}, {1, 0}}};
  TestDomain domain = TestDomainCreate(CreateSquare(4), CURLEW_HCURL, false);

  for (Variation variation = UNIFORM; variation <= BY_POINT; variation++) {
    Vec load = CreateLoad(&domain, variation, f);
    const double expected = 10 + 3 * FindMoment(variation, 4);
    ASSERT_NEAR(Test(&domain, load, v), expected, 1e-12);
    CurlewCoefficient more = CreateCoefficient(&domain, variation, f);
    OK(CurlewFormAddLoad(domain.form, &(CurlewTerm){.built_in = "mass", .coefficients = {{"u", more}}}, load));
    ASSERT_NEAR(Test(&domain, load, v), 2 * expected, 1e-12);
    OK(CurlewCoefficientDestroy(&more));
    OK(VecDestroy(&load));
  }
  TestDomainDestroy(&domain);
}

// Gives the norm of what was removed, after checking the rest against `compatible` and solving for it.
static double Project(CurlewFamily family, const char term[], AffineFunction f, AffineFunction compatible) {
  TestDomain domain = TestDomainCreate(CreateSquare(12), family, family == CURLEW_HCURL);
  Vec load = CreateLoad(&domain, BY_POINT, f), expected = CreateLoad(&domain, BY_POINT, compatible), solution;
  CurlewOutcome outcome;
  double removed;

  AddBuiltIn(domain.form, term, 1, 1);
  KSP ksp = CreateSolver(domain.form, domain.form, NULL, "-multigrid_single 0");
  OK(CurlewFormMakeCompatible(domain.form, ksp, load, &removed));
  ASSERT_BELOW(Distance(load, expected), 1e-9);
  OK(CurlewFormCreateLocalVector(domain.form, &solution));
  OK(CurlewFormSolve(domain.form, ksp, load, solution, &outcome));
  assert_true(outcome.converged && outcome.iterations <= 12);
  ASSERT_BELOW(outcome.residual, 1e-7);
  for (Vec *vector = (Vec[]){load, expected, solution, NULL}; *vector; vector++) OK(VecDestroy(vector));
  OK(KSPDestroy(&ksp));
  TestDomainDestroy(&domain);
  return removed;
}

static void ASingularFormLosesTheIncompatibleLoad(PETSC_UNUSED void **state) {
  const AffineFunction x = {1, {0}, {{1, 0}}}, centred = {1, {-0.5}, {{1, 0}}}, eddy = {2, {0}, {{0, -1}, {1, 0}}};

  ASSERT_NEAR(Project(CURLEW_H1, "diffusion", x, centred), 0.5, 1e-12);
  assert_true(Project(CURLEW_H1, "diffusion_reaction", x, x) == 0);
  ASSERT_BELOW(Project(CURLEW_HCURL, "curl_curl", eddy, eddy), 1e-9);
}

// The gradient of x (1 - x) y (1 - y), whose norm is the root of 1 / 45, and a uniform current of `*context`.
static PetscErrorCode EvaluateLeak(void *context, PetscInt count, const double points[], double values[]) {
  for (PetscInt i = 0; i < 2 * count; i++)
    values[i] = *(double *)context + (1 - 2 * points[i]) * points[i ^ 1] * (1 - points[i ^ 1]);
  return PETSC_SUCCESS;
}

static void AGradientIsRemovedFromACurrent(PETSC_UNUSED void **state) {
  TestDomain domain = TestDomainCreate(CreateSquare(12), CURLEW_HCURL, true);
  Vec expected = CreateLoad(&domain, BY_POINT, (AffineFunction){.size = 2, .constant = {3, 3}}), load;
  CurlewCoefficient source;
  double current = 3, removed;

  AddBuiltIn(domain.form, "curl_curl", 1, 0);
  OK(CurlewCoefficientCreateByPoint(domain.form, 2, (CurlewFunction){EvaluateLeak, &current}, &source));
  OK(MatCreateVecs(MatrixOf(domain.form), NULL, &load));
  OK(CurlewFormAddLoad(domain.form, &(CurlewTerm){.built_in = "mass", .coefficients = {{"u", source}}}, load));
  KSP ksp = CreateSolver(domain.form, domain.form, NULL, NULL);
  OK(CurlewFormMakeCompatible(domain.form, ksp, load, &removed));
  ASSERT_NEAR(removed, sqrt(1. / 45), 1e-8);
  ASSERT_BELOW(Distance(load, expected), 1e-9);
  OK(KSPDestroy(&ksp));
  OK(CurlewCoefficientDestroy(&source));
  OK(VecDestroy(&load));
  OK(VecDestroy(&expected));
  TestDomainDestroy(&domain);
}

SOLVER_TEST_MAIN(TEST(TermsEqualTheirFusedSum), TEST(VectorAndTensorCoefficients), TEST(LoadsAddTheirIntegrals),
                 TEST(ASingularFormLosesTheIncompatibleLoad), TEST(AGradientIsRemovedFromACurrent))
