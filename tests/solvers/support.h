// What the solvers' tests share. They keep to quads of degree 2, so that they share their kernels too.
#pragma once

#include <curlew/solver.h>

#include "tests/operators/support/harness.h"

enum { DEGREE = 2 };

#define SOLVER_TEST_MAIN(...)                                 \
  int main(int argc, char **argv) {                           \
    const struct CMUnitTest tests[] = {__VA_ARGS__};          \
    Start(&argc, &argv);                                      \
    return Finish(cmocka_run_group_tests(tests, NULL, NULL)); \
  }

typedef struct {
  CurlewMesh mesh;
  CurlewSpace space;
  CurlewForm form;
  int num_forms;
  CurlewForm forms[8];
} TestDomain;

CurlewMesh CreateSquare(PetscInt across);
// Takes over the mesh. `form` has no terms yet. The whole boundary is fixed, or none of it.
TestDomain TestDomainCreate(CurlewMesh mesh, CurlewFamily family, bool fixed);
// Another empty form, which the domain owns.
CurlewForm TestDomainAddForm(TestDomain *domain);
void TestDomainDestroy(TestDomain *domain);

// The built-in term with both the derivative and u.
const char *FullTermOf(CurlewFamily family);
void AddBuiltIn(CurlewForm form, const char name[], double alpha, double beta);
Mat MatrixOf(CurlewForm form);

Vec CreateRandomVector(Mat matrix);
// A global vector.
Vec CreateInterpolant(CurlewSpace space, CurlewFunction function);
// Relative to the second.
double Distance(Vec actual, Vec expected);

// With multigrid on the second form, and these options, which stay only for this call. Both texts may be NULL.
KSP CreateSolver(CurlewForm form, CurlewForm preconditioner, const char prefix[], const char options[]);
// Solves for a known random answer, checks it, and gives the iterations.
PetscInt CountIterations(KSP ksp);
// What PCView prints, on all ranks, until the next call.
const char *ViewOf(KSP ksp);

#define ASSERT_SAYS(text, words) \
  if (!strstr(text, words)) fail_msg("'%s' does not say '%s'", text, words)
