#include "support.h"

CurlewMesh CreateSquare(PetscInt across) {
  CurlewMesh mesh;
  OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, NULL, &(CurlewBox){.shape = CURLEW_QUAD, .cubes = {across, across}}, &mesh));
  return mesh;
}

TestDomain TestDomainCreate(CurlewMesh mesh, CurlewFamily family, bool fixed) {
  const CurlewGroup boundary = CurlewMeshGetBoundary(mesh);
  TestDomain domain = {.mesh = mesh};

  OK(CurlewSpaceCreate(mesh, family, DEGREE, 1, fixed, &boundary, &domain.space));
  OK(CurlewFormCreate(backend, domain.space, CURLEW_GAUSS, DEGREE + 1, &domain.form));
  return domain;
}

CurlewForm TestDomainAddForm(TestDomain *domain) {
  assert_true(domain->num_forms < COUNT(domain->forms));
  OK(CurlewFormCreate(backend, domain->space, CURLEW_GAUSS, DEGREE + 1, &domain->forms[domain->num_forms]));
  return domain->forms[domain->num_forms++];
}

void TestDomainDestroy(TestDomain *domain) {
  for (int f = 0; f < domain->num_forms; f++) OK(CurlewFormDestroy(&domain->forms[f]));
  OK(CurlewFormDestroy(&domain->form));
  OK(CurlewSpaceDestroy(&domain->space));
  OK(CurlewMeshDestroy(&domain->mesh));
}

const char *FullTermOf(CurlewFamily family) {
  return family == CURLEW_H1 ? "diffusion_reaction" : "maxwell";
}

void AddBuiltIn(CurlewForm form, const char name[], double alpha, double beta) {
  CurlewCoefficient a, b;

  OK(CurlewCoefficientCreateUniform(form, 1, &alpha, &a));
  OK(CurlewCoefficientCreateUniform(form, 1, &beta, &b));
  OK(CurlewFormAddTerm(form, &(CurlewTerm){.built_in = name, .coefficients = {{"alpha", a}, {"beta", b}}}));
  OK(CurlewCoefficientDestroy(&a));
  OK(CurlewCoefficientDestroy(&b));
}

Mat MatrixOf(CurlewForm form) {
  Mat matrix;
  OK(CurlewFormGetMatrix(form, &matrix));
  return matrix;
}

static void Fill(Vec vector, const double values[]) {
  PetscInt size;
  double *entries;

  OK(VecGetLocalSize(vector, &size));
  OK(VecGetArrayWrite(vector, &entries));
  OK(PetscArraycpy(entries, values, size));
  OK(VecRestoreArrayWrite(vector, &entries));
}

Vec CreateRandomVector(Mat matrix) {
  PetscInt size, first;
  Vec vector;

  OK(MatCreateVecs(matrix, &vector, NULL));
  OK(VecGetSize(vector, &size));
  OK(VecGetOwnershipRange(vector, &first, NULL));
  Fill(vector, RandomReals(size) + first);
  return vector;
}

Vec CreateInterpolant(CurlewSpace space, CurlewFunction function) {
  const CurlewSpaceInfo info = CurlewSpaceGetInfo(space);
  double *local = Zeros(info.local_size, sizeof *local);
  Vec vector;

  OK(CurlewSpaceInterpolate(space, function, local));
  OK(CurlewVecCreate(backend, PETSC_COMM_WORLD, info.owned, &vector));
  Fill(vector, local);
  return vector;
}

double Distance(Vec actual, Vec expected) {
  double norm, distance;
  Vec difference;

  OK(VecDuplicate(actual, &difference));
  OK(VecWAXPY(difference, -1, expected, actual));
  OK(VecNorm(difference, NORM_2, &distance));
  OK(VecNorm(expected, NORM_2, &norm));
  OK(VecDestroy(&difference));
  return distance / norm;
}

KSP CreateSolver(CurlewForm form, CurlewForm preconditioner, const char prefix[], const char options[]) {
  PetscOptions database;
  KSP ksp;

  OK(CurlewKSPCreate(PETSC_COMM_WORLD, backend, &ksp));
  OK(KSPSetOptionsPrefix(ksp, prefix));
  OK(KSPSetOperators(ksp, MatrixOf(form), MatrixOf(preconditioner)));
  OK(PetscOptionsCreate(&database));
  if (options) OK(PetscOptionsInsertString(database, options));
  OK(PetscOptionsPush(database));
  OK(KSPSetFromOptions(ksp));
  OK(PetscOptionsPop());
  OK(PetscOptionsDestroy(&database));
  return ksp;
}

PetscInt CountIterations(KSP ksp) {
  KSPConvergedReason reason;
  PetscInt iterations;
  Vec load, solution;
  Mat matrix;

  OK(KSPGetOperators(ksp, &matrix, NULL));
  Seed(2);
  Vec answer = CreateRandomVector(matrix);
  OK(MatCreateVecs(matrix, &solution, &load));
  OK(MatMult(matrix, answer, load));
  OK(KSPSolve(ksp, load, solution));
  OK(KSPGetConvergedReason(ksp, &reason));
  OK(KSPGetIterationNumber(ksp, &iterations));
  assert_true(reason > 0);
  ASSERT_BELOW(Distance(solution, answer), 1e-3);
  OK(VecDestroy(&answer));
  OK(VecDestroy(&load));
  OK(VecDestroy(&solution));
  return iterations;
}

const char *ViewOf(KSP ksp) {
  static char text[1 << 14];
  PetscViewer viewer;
  PC pc;

  FILE *file = fmemopen(text, sizeof text, "w");
  assert_non_null(file);
  OK(KSPGetPC(ksp, &pc));
  OK(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  OK(PCView(pc, viewer));
  OK(PetscViewerDestroy(&viewer));
  assert_int_equal(fclose(file), 0);
  OK(MPI_Bcast(text, sizeof text, MPI_CHAR, 0, PETSC_COMM_WORLD));
  return text;
}
