// Fields given by a formula, with derivatives that are exact to rounding.
#pragma once

#include <complex.h>
#include <curlew/element.h>

// A scalar in H1, a vector in H(curl). It is differentiated by a complex step.
typedef struct TestFormula {
  CurlewFamily family;
  int dim, degree;
  bool affine;
  void (*evaluate)(const struct TestFormula *formula, const double complex x[3], double complex value[3]);
} TestFormula;

// A polynomial in every space of this degree on straight cells. In H(curl) it is of one degree less, unless `affine`
// adds a rotational part of full degree, which quads and hexes hold only if they are affine.
TestFormula TestPolynomial(CurlewFamily family, int dim, int degree, bool affine);
// A smooth field in no space.
TestFormula TestWave(CurlewFamily family, int dim);

// Gives the value and the gradient or curl; the curl in 2D is derivative[0]. Unused entries are zero.
void TestFormulaEvaluate(const TestFormula *formula, const double point[], double value[3], double derivative[3]);
// The `evaluate` of a CurlewFunction whose context is a TestFormula.
PetscErrorCode TestFormulaSample(void *formula, PetscInt count, const double points[], double values[]);
