// What the tests of forms share.
#pragma once

#include <curlew/form.h>

#include "tests/operators/support/harness.h"
#include "tests/support/meshes.h"

// The unit box, whose sides stay flat.
Mesh CreateBox(CurlewShape shape, int cubes, double jitter);
Mesh ReadMesh(const char path[]);
// NULL names the boundary.
CurlewGroup FindSurface(Mesh mesh, const char name[]);

// A form with no terms, on a space of its own with nothing fixed.
typedef struct {
  CurlewSpace space;
  CurlewForm form;
} TestForm;

TestForm TestFormCreate(Mesh mesh, CurlewFamily family, int degree, int components);
void TestFormDestroy(TestForm *made);
// Takes over the coefficients, and the QFunction if there is one. With a `load`, the term is added to that instead.
void AddTerm(TestForm made, CurlewTerm term, Vec load);
CurlewCoefficient Uniform(TestForm made, double value);
CurlewQFunction Parse(const char source[]);

// A local vector.
Vec Interpolate(TestForm made, CurlewFunction function);
double Energy(TestForm made, Vec local);
