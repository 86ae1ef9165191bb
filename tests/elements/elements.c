// The elements on their reference cells.
#include <curlew/unknowns.h>
#include <petscblaslapack.h>

#include "tests/support/check.h"
#include "tests/support/formula.h"

enum { MAX_SIZE = 1331, POINTS = 5 };

typedef void Check(CurlewElement element, const CurlewElementInfo *info);

static void CheckEach(CurlewFamily family, int max_degree, Check *check) {
  for (CurlewShape shape = family == CURLEW_H1 ? CURLEW_SEGMENT : CURLEW_TRIANGLE; shape <= CURLEW_PRISM; shape++)
    for (int degree = 1; degree <= max_degree; degree++) {
      CurlewElement element;
      OK(CurlewElementCreate(shape, family, degree, &element));
      check(element, CurlewElementGetInfo(element));
      OK(CurlewElementDestroy(&element));
    }
}

static void CheckAll(Check *check) {
  CheckEach(CURLEW_H1, 10, check);
  CheckEach(CURLEW_HCURL, 6, check);
}

// A point of the simplex, and so of the tensor cell too.
static void RandomPoint(int dim, uint64_t *state, double point[3]) {
  for (int d = 0; d < dim; d++) point[d] = (TestRandom(state) + 1) / dim - 1;
}

static void Evaluate(CurlewElement element, const double unknowns[], const double point[], double value[3],
                     double derivative[3]) {
  static double values[3 * MAX_SIZE], derivatives[3 * MAX_SIZE];
  const CurlewElementInfo *info = CurlewElementGetInfo(element);

  for (int k = 0; k < 3; k++) value[k] = derivative[k] = 0;
  OK(CurlewElementTabulate(element, 1, point, values, derivatives));
  TestMultiply(info->value_size, info->size, values, unknowns, value);
  TestMultiply(info->derivative_size, info->size, derivatives, unknowns, derivative);
}

static void Interpolate(CurlewElement element, const TestFormula *formula, double unknowns[]) {
  static double samples[3 * MAX_SIZE], measured[MAX_SIZE];
  const CurlewElementInfo *info = CurlewElementGetInfo(element);

  for (int e = 0; e <= CurlewShapeGetCell(info->shape)->first[info->dim]; e++) {
    const int *functions;
    const CurlewUnknowns *own = CurlewElementGetUnknowns(element, e, &functions);
    const CurlewFrame frame = CurlewShapeGetFrame(info->shape, e, 0);
    for (int q = 0; q < own->count; q++) {
      double point[3], value[3], derivative[3];
      CurlewFrameMap(&frame, 1, &own->points[q * own->dim], point);
      TestFormulaEvaluate(formula, point, value, derivative);
      if (info->family == CURLEW_H1) samples[q] = value[0];
      for (int a = 0; info->family == CURLEW_HCURL && a < own->dim; a++)
        TestMultiply(1, 3, frame.axes[a], value, &samples[q * own->dim + a]);
    }
    CurlewUnknownsMeasure(own, 1, samples, measured);
    for (int i = 0; i < own->size; i++) unknowns[functions[i]] = measured[i];
  }
}

static double *CreateTransfer(CurlewElement from, CurlewElement to) {
  double *matrix;

  OK(PetscMalloc1(CurlewElementGetInfo(from)->size * CurlewElementGetInfo(to)->size, &matrix));
  OK(CurlewElementTransfer(from, to, matrix));
  return matrix;
}

static void CheckDuality(CurlewElement element, const CurlewElementInfo *info) {
  const int p = info->degree;
  const int sizes[][2] = {[CURLEW_SEGMENT] = {p + 1},
                          [CURLEW_TRIANGLE] = {(p + 1) * (p + 2) / 2, p * (p + 2)},
                          [CURLEW_QUAD] = {(p + 1) * (p + 1), 2 * p * (p + 1)},
                          [CURLEW_TET] = {(p + 1) * (p + 2) * (p + 3) / 6, p * (p + 2) * (p + 3) / 2},
                          [CURLEW_HEX] = {(p + 1) * (p + 1) * (p + 1), 3 * p * (p + 1) * (p + 1)},
                          [CURLEW_PRISM] = {(p + 1) * (p + 1) * (p + 2) / 2, 3 * p * (p + 1) * (p + 2) / 2}};
  double *matrix = CreateTransfer(element, element);

  assert_int_equal(info->size, sizes[info->shape][info->family]);
  for (int i = 0; i < info->size; i++)
    for (int j = 0; j < info->size; j++) ASSERT_NEAR(matrix[i * info->size + j], i == j, 1e-13);
  OK(PetscFree(matrix));
}

static void FunctionsAreDualToTheUnknowns(PETSC_UNUSED void **state) {
  CheckAll(CheckDuality);
}

static void CheckReproduction(CurlewElement element, const CurlewElementInfo *info) {
  const TestFormula formula = TestPolynomial(info->family, info->dim, info->degree, true);
  double unknowns[MAX_SIZE] = {0};
  uint64_t seed = 1;

  Interpolate(element, &formula, unknowns);
  for (int q = 0; q < POINTS; q++) {
    double point[3], value[3], derivative[3], exact_value[3], exact_derivative[3];
    RandomPoint(info->dim, &seed, point);
    Evaluate(element, unknowns, point, value, derivative);
    TestFormulaEvaluate(&formula, point, exact_value, exact_derivative);
    for (int k = 0; k < 3; k++) {
      ASSERT_NEAR(value[k], exact_value[k], 1e-13);
      ASSERT_NEAR(derivative[k], exact_derivative[k], 1e-12);
    }
  }
}

static void PolynomialsAndTheirDerivativesAreReproduced(PETSC_UNUSED void **state) {
  CheckAll(CheckReproduction);
}

static void CheckGradients(CurlewElement element, const CurlewElementInfo *info) {
  double potential[MAX_SIZE] = {0}, unknowns[MAX_SIZE] = {0};
  CurlewElement scalar;
  uint64_t seed = 2;

  OK(CurlewElementCreate(info->shape, CURLEW_H1, info->degree, &scalar));
  double *gradient = CreateTransfer(scalar, element);
  for (int i = 0; i < MAX_SIZE; i++) potential[i] = TestRandom(&seed);
  TestMultiply(info->size, CurlewElementGetInfo(scalar)->size, gradient, potential, unknowns);
  for (int q = 0; q < POINTS; q++) {
    double point[3], value[3], expected[3], curl[3];
    RandomPoint(info->dim, &seed, point);
    Evaluate(scalar, potential, point, value, expected);
    Evaluate(element, unknowns, point, value, curl);
    for (int k = 0; k < 3; k++) {
      ASSERT_NEAR(value[k], expected[k], 1e-12);
      ASSERT_NEAR(curl[k], 0, 1e-11);
    }
  }
  OK(PetscFree(gradient));
  OK(CurlewElementDestroy(&scalar));
}

static void GradientsLieInHcurlAndHaveNoCurl(PETSC_UNUSED void **state) {
  CheckEach(CURLEW_HCURL, 6, CheckGradients);
}

// Otherwise boundary data would cost the curl an order.
static void CheckGradientOfHigherDegree(CurlewElement element, const CurlewElementInfo *info) {
  const TestFormula formula = TestPolynomial(CURLEW_H1, info->dim, info->degree + 1, true);
  double potential[MAX_SIZE] = {0}, unknowns[MAX_SIZE] = {0}, value[3], curl[3];
  CurlewElement scalar;

  OK(CurlewElementCreate(info->shape, CURLEW_H1, info->degree + 1, &scalar));
  Interpolate(scalar, &formula, potential);
  double *gradient = CreateTransfer(scalar, element);
  TestMultiply(info->size, CurlewElementGetInfo(scalar)->size, gradient, potential, unknowns);
  Evaluate(element, unknowns, (double[]){-0.8, -0.3, -0.1}, value, curl);
  for (int k = 0; k < 3; k++) ASSERT_NEAR(curl[k], 0, 1e-11);
  OK(PetscFree(gradient));
  OK(CurlewElementDestroy(&scalar));
}

static void GradientsOfOneDegreeMoreKeepNoCurl(PETSC_UNUSED void **state) {
  CheckEach(CURLEW_HCURL, 5, CheckGradientOfHigherDegree);
}

static double Lagrange(CurlewRule rule, int size, int index, double x) {
  CurlewQuadrature line;
  double value = 1;

  OK(CurlewQuadratureCreate(CURLEW_SEGMENT, rule, size, &line));
  for (int j = 0; j < size; j++)
    if (j != index) value *= (x - line.points[j]) / (line.points[index] - line.points[j]);
  OK(CurlewQuadratureDestroy(&line));
  return value;
}

static void CheckProducts(CurlewElement element, const CurlewElementInfo *info) {
  static double values[3 * MAX_SIZE];
  const double point[3] = {0.3, -0.7, 0.55};
  const int per_axis = info->size / info->value_size;

  if (!CurlewShapeGetCell(info->shape)->tensor) return;
  OK(CurlewElementTabulate(element, 1, point, values, NULL));
  for (int i = 0; i < info->size; i++) {
    double expected = 1;
    for (int d = 0, rest = i % per_axis; d < PetscMin(info->dim, 3); d++) {
      const bool gauss = info->family == CURLEW_HCURL && d == i / per_axis;
      const int size = info->degree + !gauss;
      expected *= Lagrange(gauss ? CURLEW_GAUSS : CURLEW_LOBATTO, size, rest % size, point[d]);
      rest /= size;
    }
    for (int c = 0; c < info->value_size; c++)
      ASSERT_NEAR(values[c * info->size + i], c == i / per_axis ? expected : 0, 1e-15);
  }
}

static void TensorFunctionsAreTheStatedProducts(PETSC_UNUSED void **state) {
  CheckAll(CheckProducts);
}

static void CheckVertexNodes(CurlewElement element, const CurlewElementInfo *info) {
  const double *nodes;

  OK(CurlewElementGetNodes(element, &nodes));
  for (int i = 0; i < info->size * info->dim; i++)
    assert_true(nodes[i] == CurlewShapeGetCell(info->shape)->coordinates[i / info->dim][i % info->dim]);
}

static void DegreeOneHasTheVerticesAsNodes(PETSC_UNUSED void **state) {
  CheckEach(CURLEW_H1, 1, CheckVertexNodes);
}

// The condition number of the mass matrix scaled by its diagonal, from the singular values of its square root.
static void CheckConditioning(CurlewElement element, const CurlewElementInfo *info) {
  CurlewQuadrature rule;
  double *table, *work, singular[MAX_SIZE] = {0};

  if (info->size > 350) return;
  OK(CurlewQuadratureCreate(info->shape, CURLEW_GAUSS, info->degree + 1, &rule));
  PetscBLASInt size = info->size, rows = info->value_size * rule.size, space = 100 * rows, status;
  OK(PetscMalloc2(size * rows, &table, space, &work));
  OK(CurlewElementTabulate(element, rule.size, rule.points, table, NULL));
  for (int i = 0; i < size; i++) {
    double diagonal = 0;
    for (int r = 0; r < rows; r++) diagonal += rule.weights[r % rule.size] * PetscSqr(table[r * size + i]);
    for (int r = 0; r < rows; r++) table[r * size + i] *= sqrt(rule.weights[r % rule.size] / diagonal);
  }
  LAPACKgesvd_("N", "N", &size, &rows, table, &size, singular, work, &size, work, &size, work, &space, &status);
  assert_int_equal(status, 0);
  ASSERT_BELOW(PetscSqr(singular[0] / singular[size - 1]), info->dim == 3 && info->shape != CURLEW_HEX ? 250 : 50);
  OK(PetscFree2(table, work));
  OK(CurlewQuadratureDestroy(&rule));
}

static void MassMatricesAreWellConditioned(PETSC_UNUSED void **state) {
  CheckEach(CURLEW_H1, 6, CheckConditioning);
  CheckEach(CURLEW_HCURL, 5, CheckConditioning);
}

static void RefusesElementsThatDoNotExist(PETSC_UNUSED void **state) {
  CurlewElement element;

  ASSERT_REFUSED(CurlewElementCreate(CURLEW_HEX, CURLEW_H1, 0, &element), "from 1 to 10");
  ASSERT_REFUSED(CurlewElementCreate(CURLEW_TET, CURLEW_HCURL, 11, &element), "from 1 to 10");
  ASSERT_REFUSED(CurlewElementCreate(CURLEW_SEGMENT, CURLEW_HCURL, 1, &element), "no H(curl)");
}

TEST_MAIN(cmocka_unit_test(FunctionsAreDualToTheUnknowns),
          cmocka_unit_test(PolynomialsAndTheirDerivativesAreReproduced),
          cmocka_unit_test(GradientsLieInHcurlAndHaveNoCurl), cmocka_unit_test(GradientsOfOneDegreeMoreKeepNoCurl),
          cmocka_unit_test(TensorFunctionsAreTheStatedProducts), cmocka_unit_test(DegreeOneHasTheVerticesAsNodes),
          cmocka_unit_test(MassMatricesAreWellConditioned), cmocka_unit_test(RefusesElementsThatDoNotExist))
