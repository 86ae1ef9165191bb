#include "tests/support/formula.h"

static double complex Plane(int k, const double complex x[3]) {
  static const double slopes[3][3] = {{0.31, -0.23, 0.17}, {0.13, 0.29, -0.37}, {-0.27, 0.11, 0.33}};
  return 0.4 + slopes[k][0] * x[0] + slopes[k][1] * x[1] + slopes[k][2] * x[2];
}

static double complex Power(double complex base, int exponent) {
  double complex product = 1;
  while (exponent-- > 0) product *= base;
  return product;
}

// In H(curl), the part of top degree must be perpendicular to x.
static void Polynomial(const TestFormula *formula, const double complex x[3], double complex value[3]) {
  const double complex turn[3] = {x[1] - 0.5 * x[2], 0.7 * x[2] - x[0], 0.5 * x[0] - 0.7 * x[1]};
  const int degree = formula->degree;

  for (int c = 0; c < 3; c++)
    value[c] = formula->family == CURLEW_H1
                   ? Power(Plane(0, x), degree) + Power(Plane(1, x), degree)
                   : Power(Plane(c, x), degree - 1) + (formula->affine ? turn[c] : 0) * Power(Plane(0, x), degree - 1);
}

static void Wave(PETSC_UNUSED const TestFormula *formula, const double complex x[3], double complex value[3]) {
  for (int c = 0; c < 3; c++) value[c] = csin(3 * Plane(c, x));
}

TestFormula TestPolynomial(CurlewFamily family, int dim, int degree, bool affine) {
  return (TestFormula){family, dim, degree, affine, Polynomial};
}

TestFormula TestWave(CurlewFamily family, int dim) {
  return (TestFormula){family, dim, 0, false, Wave};
}

static int ValueSize(const TestFormula *formula) {
  return formula->family == CURLEW_H1 ? 1 : formula->dim;
}

// Also fills the derivative of each component along `direction`.
static void Step(const TestFormula *formula, const double point[], int direction, double value[], double slopes[3]) {
  const double step = 1e-30;
  double complex x[3] = {0}, result[3];

  for (int d = 0; d < formula->dim; d++) x[d] = point[d] + (d == direction ? step : 0) * I;
  formula->evaluate(formula, x, result);
  for (int c = 0; c < ValueSize(formula); c++) {
    value[c] = creal(result[c]);
    slopes[c] = cimag(result[c]) / step;
  }
}

void TestFormulaEvaluate(const TestFormula *formula, const double point[], double value[3], double derivative[3]) {
  double slopes[3][3] = {{0}};

  for (int d = 0; d < 3; d++) value[d] = derivative[d] = 0;
  for (int d = 0; d < formula->dim; d++) Step(formula, point, d, value, slopes[d]);
  if (formula->family == CURLEW_H1) {
    for (int d = 0; d < 3; d++) derivative[d] = slopes[d][0];
  } else if (formula->dim == 2) {
    derivative[0] = slopes[0][1] - slopes[1][0];
  } else {
    derivative[0] = slopes[1][2] - slopes[2][1];
    derivative[1] = slopes[2][0] - slopes[0][2];
    derivative[2] = slopes[0][1] - slopes[1][0];
  }
}

PetscErrorCode TestFormulaSample(void *formula, PetscInt count, const double points[], double values[]) {
  const TestFormula *field = formula;
  double slopes[3];

  for (PetscInt q = 0; q < count; q++) Step(field, &points[q * field->dim], 0, &values[q * ValueSize(field)], slopes);
  return PETSC_SUCCESS;
}
