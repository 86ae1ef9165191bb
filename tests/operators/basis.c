// Stand-alone bases against the tables of CurlewElementTabulate.
#include <curlew/basis.h>

#include "support/harness.h"

// No block of cells divides this.
enum { CELLS = 67 };

typedef struct {
  CurlewShape shape;
  CurlewFamily family;
  int degree;
  CurlewRule rule;
  int order, components;
} Case;

static void CheckTable(CurlewBasis basis, CurlewEvaluation evaluation, int components, const double table[]) {
  const CurlewBasisInfo *info = CurlewBasisGetInfo(basis);
  const PetscCount rows = info->points * (evaluation == CURLEW_VALUE ? info->value_size : info->derivative_size);
  const PetscCount columns = info->nodes, items = CELLS * components;
  const char *names[2][2] = {{"values", "transposed values"}, {"derivatives", "transposed derivatives"}};

  for (int transpose = 0; transpose < 2; transpose++) {
    const PetscCount from = transpose ? rows : columns, to = transpose ? columns : rows;
    const double *input = RandomReals(items * from);
    double *expected = Zeros(items * to, sizeof *expected), *actual = Garbage(backend, items * to);
    for (PetscCount i = 0; i < items; i++)
      AddProduct(table, rows, columns, transpose, input + i * from, expected + i * to);
    for (PetscInt cells = 0; cells <= CELLS; cells += CELLS)
      OK((transpose ? CurlewBasisApplyTranspose : CurlewBasisApply)(basis, evaluation, cells, components,
                                                                    UploadReals(backend, input, items * from), actual));
    ExpectResult(names[evaluation == CURLEW_DERIVATIVE][transpose], actual, expected, items * to);
  }
}

static void CheckAndDestroy(CurlewBasis basis, int components, const CurlewQuadrature *quadrature,
                            const double values[], const double derivatives[]) {
  const PetscCount count = CELLS * quadrature->size;
  double *expected = Zeros(count, sizeof *expected), *weights = Garbage(backend, count);
  for (PetscCount i = 0; i < count; i++) expected[i] = quadrature->weights[i % quadrature->size];
  OK(CurlewBasisApply(basis, CURLEW_WEIGHT, CELLS, components, NULL, weights));
  ExpectResult("weights", weights, expected, count);

  CheckTable(basis, CURLEW_VALUE, components, values);
  if (derivatives) CheckTable(basis, CURLEW_DERIVATIVE, components, derivatives);
  OK(CurlewBasisDestroy(&basis));
  assert_null(basis);
}

static void Check(Case c) {
  CurlewElement element;
  CurlewQuadrature quadrature;
  CurlewBasis basis;

  Describe("%s, family %d, degree %d, rule %d of order %d", CurlewShapeGetCell(c.shape)->name, c.family, c.degree,
           c.rule, c.order);
  OK(CurlewElementCreate(c.shape, c.family, c.degree, &element));
  OK(CurlewQuadratureCreate(c.shape, c.rule, c.order, &quadrature));
  const CurlewElementInfo info = *CurlewElementGetInfo(element);
  double *values = Zeros(info.value_size * quadrature.size * info.size, sizeof *values);
  double *derivatives = Zeros(info.derivative_size * quadrature.size * info.size, sizeof *derivatives);
  OK(CurlewElementTabulate(element, quadrature.size, quadrature.points, values, derivatives));
  OK(CurlewBasisCreate(backend, element, c.rule, c.order, &basis));
  OK(CurlewElementDestroy(&element));

  const CurlewBasisInfo expected = {c.family,        info.dim,        info.size,
                                    quadrature.size, info.value_size, info.derivative_size};
  assert_memory_equal(CurlewBasisGetInfo(basis), &expected, sizeof expected);
  CheckAndDestroy(basis, c.components, &quadrature, values, derivatives);
  OK(CurlewQuadratureDestroy(&quadrature));
  FreeScratch();
}

static void TensorH1InEachDimension(void **state) {
  (void)state;
  Check((Case){CURLEW_SEGMENT, CURLEW_H1, 4, CURLEW_GAUSS, 6, 2});
  Check((Case){CURLEW_QUAD, CURLEW_H1, 3, CURLEW_GAUSS, 4, 3});
  Check((Case){CURLEW_HEX, CURLEW_H1, 3, CURLEW_GAUSS, 5, 1});
  if (OnCuda()) Check((Case){CURLEW_HEX, CURLEW_H1, 8, CURLEW_GAUSS, 10, 1});
}

static void CollocatedLobatto(void **state) {
  (void)state;
  Check((Case){CURLEW_HEX, CURLEW_H1, 2, CURLEW_LOBATTO, 3, 3});
  if (OnCuda()) Check((Case){CURLEW_QUAD, CURLEW_H1, 7, CURLEW_LOBATTO, 8, 1});
}

// The values at the points then do not determine the derivatives.
static void FewerPointsThanNodes(void **state) {
  (void)state;
  Check((Case){CURLEW_QUAD, CURLEW_H1, 4, CURLEW_GAUSS, 3, 1});
}

static void TensorHcurl(void **state) {
  (void)state;
  Check((Case){CURLEW_QUAD, CURLEW_HCURL, 3, CURLEW_GAUSS, 5, 2});
  Check((Case){CURLEW_HEX, CURLEW_HCURL, 2, CURLEW_GAUSS, 3, 1});
  if (OnCuda()) Check((Case){CURLEW_HEX, CURLEW_HCURL, 6, CURLEW_GAUSS, 8, 1});
}

static void Simplices(void **state) {
  (void)state;
  Check((Case){CURLEW_TET, CURLEW_HCURL, 2, CURLEW_GAUSS, 3, 1});
  Check((Case){CURLEW_PRISM, CURLEW_HCURL, 2, CURLEW_GAUSS, 3, 1});
  if (!OnCuda()) return;
  Check((Case){CURLEW_TRIANGLE, CURLEW_H1, 3, CURLEW_GAUSS, 4, 2});
  Check((Case){CURLEW_TET, CURLEW_H1, 6, CURLEW_GAUSS, 8, 1});
  Check((Case){CURLEW_TET, CURLEW_HCURL, 5, CURLEW_GAUSS, 7, 1});
}

static void DenseTablesOfTheUser(void **state) {
  (void)state;
  enum { NODES = 11, POINTS = 13, SIZE = NODES * POINTS };
  const CurlewQuadrature quadrature = {2, POINTS, RandomReals(2 * POINTS), RandomReals(POINTS)};
  const double *values = RandomReals(2 * SIZE), *curls = RandomReals(SIZE);
  double *wiped = Duplicate(values, 2 * SIZE), *result = Garbage(backend, 2 * POINTS);
  CurlewBasis basis;

  Describe("H(curl) in 2D");
  OK(CurlewBasisCreateDense(backend, CURLEW_HCURL, NODES, &quadrature, wiped, curls, &basis));
  OK(PetscArrayzero(wiped, 2 * SIZE));
  CheckAndDestroy(basis, 2, &quadrature, values, curls);

  Describe("H1 without derivatives");
  OK(CurlewBasisCreateDense(backend, CURLEW_H1, NODES, &quadrature, values, NULL, &basis));
  assert_true(REFUSED(CurlewBasisApply(basis, CURLEW_DERIVATIVE, 1, 1, UploadReals(backend, values, NODES), result)));
  assert_true(REFUSED(CurlewBasisApply(basis, CURLEW_POSITION, 1, 1, UploadReals(backend, values, NODES), result)));
  CheckAndDestroy(basis, 1, &quadrature, values, NULL);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(TensorH1InEachDimension),
      TEST(CollocatedLobatto),
      TEST(FewerPointsThanNodes),
      TEST(TensorHcurl),
      TEST(Simplices),
      TEST(DenseTablesOfTheUser),
  };
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
