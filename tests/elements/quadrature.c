// Reference cells and their quadrature rules.
#include <curlew/unknowns.h>

#include "tests/support/check.h"

// The leading axes that span a simplex.
static int SimplexAxes(const CurlewReferenceCell *cell) {
  return cell->tensor ? 0 : cell->vertices == 4 ? 3 : 2;
}

// The integral of the product of ((1 + x[d]) / 2)^powers[d].
static double ExactIntegral(const CurlewReferenceCell *cell, const int powers[3]) {
  double integral = 1;
  int degree = 0;

  for (int d = 0; d < cell->dim; d++) {
    integral *= 2 * (d < SimplexAxes(cell) ? tgamma(powers[d] + 1) : 1.0 / (powers[d] + 1));
    if (d < SimplexAxes(cell)) degree += powers[d] + 1;
  }
  return integral / tgamma(degree + 1);
}

static double Integrate(const CurlewQuadrature *rule, const int powers[3]) {
  double sum = 0;

  for (int q = 0; q < rule->size; q++) {
    double term = rule->weights[q];
    for (int d = 0; d < rule->dim; d++) term *= PetscPowRealInt((1 + rule->points[q * rule->dim + d]) / 2, powers[d]);
    sum += term;
  }
  return sum;
}

static void CheckRule(CurlewShape shape, CurlewRule type, int order, int degree) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  CurlewQuadrature rule;

  OK(CurlewQuadratureCreate(shape, type, order, &rule));
  for (int q = 0; q < rule.size; q++) assert_true(rule.weights[q] > 0);
  for (int k = 0; k < PetscPowInt(degree + 1, cell->dim); k++) {
    const int powers[3] = {k % (degree + 1), k / (degree + 1) % (degree + 1), k / (degree + 1) / (degree + 1)};
    if (!cell->tensor && powers[0] + powers[1] + (shape == CURLEW_TET ? powers[2] : 0) > degree) continue;
    ASSERT_NEAR(Integrate(&rule, powers) / ExactIntegral(cell, powers), 1, 1e-13);
  }
  OK(CurlewQuadratureDestroy(&rule));
}

static void RulesArePositiveAndExact(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_POINT; shape <= CURLEW_PRISM; shape++)
    for (int order = 1; order <= (shape >= CURLEW_HEX ? 6 : 12); order++) {
      const bool tensor = CurlewShapeGetCell(shape)->tensor;
      CheckRule(shape, CURLEW_GAUSS, order, tensor ? 2 * order - 1 : 2 * order - 2);
      if (tensor && order > 1) CheckRule(shape, CURLEW_LOBATTO, order, 2 * order - 3);
    }
}

static void LineRulesRiseAndAreExactlySymmetric(PETSC_UNUSED void **state) {
  for (CurlewRule type = CURLEW_GAUSS; type <= CURLEW_LOBATTO; type++)
    for (int order = 2; order <= 20; order++) {
      CurlewQuadrature rule;
      OK(CurlewQuadratureCreate(CURLEW_SEGMENT, type, order, &rule));
      assert_true((rule.points[0] == -1) == (type == CURLEW_LOBATTO));
      for (int i = 0; i < order; i++) {
        assert_true(rule.points[i] == -rule.points[order - 1 - i] && rule.weights[i] == rule.weights[order - 1 - i]);
        assert_true(i == 0 || rule.points[i] > rule.points[i - 1]);
      }
      OK(CurlewQuadratureDestroy(&rule));
    }
}

static void TetRulesAreTheSmallOnes(PETSC_UNUSED void **state) {
  const int sizes[] = {1, 4, 14, 24, 46, 81};

  for (int order = 1; order <= 6; order++) {
    CurlewQuadrature rule;
    OK(CurlewQuadratureCreate(CURLEW_TET, CURLEW_GAUSS, order, &rule));
    assert_true(rule.size <= sizes[order - 1]);
    OK(CurlewQuadratureDestroy(&rule));
  }
}

static void EntitiesListTheirVerticesAsTheirShapeDoes(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_SEGMENT; shape <= CURLEW_PRISM; shape++) {
    const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
    for (int e = 0; e < cell->first[cell->dim]; e++) {
      const CurlewReferenceCell *side = CurlewShapeGetCell(cell->entities[e].shape);
      const CurlewFrame frame = CurlewShapeGetFrame(shape, e, 0);
      assert_true(e >= cell->first[side->dim] && e < cell->first[side->dim + 1]);
      for (int v = 0; v < side->vertices; v++) {
        double image[3] = {0};
        CurlewFrameMap(&frame, 1, side->coordinates[v], image);
        for (int d = 0; d < 3; d++) assert_true(image[d] == cell->coordinates[cell->entities[e].vertices[v]][d]);
      }
    }
  }
}

static void RefusesRulesThatDoNotExist(PETSC_UNUSED void **state) {
  CurlewQuadrature rule;

  ASSERT_REFUSED(CurlewQuadratureCreate(CURLEW_TET, CURLEW_LOBATTO, 3, &rule), "no Lobatto rule");
  ASSERT_REFUSED(CurlewQuadratureCreate(CURLEW_HEX, CURLEW_LOBATTO, 1, &rule), "from 2 to");
  ASSERT_REFUSED(CurlewQuadratureCreate(CURLEW_HEX, CURLEW_GAUSS, 1000, &rule), "from 1 to");
}

TEST_MAIN(cmocka_unit_test(RulesArePositiveAndExact), cmocka_unit_test(LineRulesRiseAndAreExactlySymmetric),
          cmocka_unit_test(TetRulesAreTheSmallOnes), cmocka_unit_test(EntitiesListTheirVerticesAsTheirShapeDoes),
          cmocka_unit_test(RefusesRulesThatDoNotExist))
