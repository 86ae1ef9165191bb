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

// Returns multigrid's count. The error is in the energy norm, since without beta the solution need not be unique.
static PetscInt Solve(RobinProblem p) {
  TestForm made = TestFormCreate(p.mesh, p.family, p.degree, 1);
  CurlewOutcome outcome;
  double incompatible;
  Vec solution;
  Mat matrix;
  KSP ksp;

  Describe("%s, beta %g, gamma %g", CurlewFamilyGetInfo(p.family)->name, p.beta, p.gamma);
  AddTerm(made,
          (CurlewTerm){.built_in = p.family == CURLEW_H1 ? "diffusion_reaction" : "maxwell",
                       .coefficients = {{"alpha", Uniform(made, 1)}, {"beta", Uniform(made, p.beta)}}},
          NULL);
  if (p.gamma > 0)
    AddTerm(made,
            (CurlewTerm){.built_in = "robin",
                         .surface = FindSurface(p.mesh, p.surface),
                         .coefficients = {{"gamma", Uniform(made, p.gamma)}}},
            NULL);
  Vec load = CreateLoad(made, p), exact = Interpolate(made, (CurlewFunction){Exact, &p.family});
  OK(CurlewFormGetMatrix(made.form, &matrix));
  OK(CurlewKSPCreate(PETSC_COMM_WORLD, backend, &ksp));
  OK(KSPSetFromOptions(ksp));
  OK(KSPSetOperators(ksp, matrix, matrix));
  OK(CurlewFormMakeCompatible(made.form, ksp, load, &incompatible));
  Expect(incompatible < 1e-6, "the load is compatible");
  OK(CurlewFormCreateLocalVector(made.form, &solution));
  OK(CurlewFormSolve(made.form, ksp, load, solution, &outcome));
  Expect(outcome.converged, outcome.reason);
  OK(VecAXPY(solution, -1, exact));
  Expect(Energy(made, solution) < 1e-11 * Energy(made, exact), "the solution is exact");
  OK(PetscInfo(NULL, "%" PetscInt_FMT " iterations\n", outcome.iterations));
  OK(VecDestroy(&solution));
  OK(VecDestroy(&exact));
  OK(VecDestroy(&load));
  OK(KSPDestroy(&ksp));
  TestFormDestroy(&made);
  return outcome.iterations;
}

static void ExpectFlatCounts(CurlewFamily family) {
  const double gammas[] = {1e-3, 1, 1e3, 1e6};
  RobinProblem p = {CreateBox(CURLEW_TET, 4, 0.2), family, 2, NULL, 0, 0};

  for (int beta = 0; beta < 2; beta++) {
    p.beta = beta;
    p.gamma = 0;
    const PetscInt without = Solve(p);
    for (int g = 0; g < COUNT(gammas); g++) {
      p.gamma = gammas[g];
      p.surface = g % 2 ? NULL : "xmax";
      Expect(Solve(p) <= without + without / 3, "the count stays near that without the term");
    }
  }
  OK(CurlewMeshDestroy(&p.mesh));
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
  const struct CMUnitTest tests[] = {TEST(MultigridSolvesInH1), TEST(MultigridSolvesInHcurl)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
