#include "support.h"

Mesh CreateBox(CurlewShape shape, int cubes, double jitter) {
  const CurlewBox box = {.shape = shape, .cubes = {cubes, cubes, cubes}, .jitter = jitter};
  Mesh mesh;
  OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, NULL, &box, &mesh));
  return mesh;
}

Mesh ReadMesh(const char path[]) {
  Mesh mesh;
  OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, path, &mesh));
  return mesh;
}

CurlewGroup FindSurface(Mesh mesh, const char name[]) {
  CurlewGroup surface = CurlewMeshGetBoundary(mesh);
  if (name) OK(CurlewMeshFindSurface(mesh, name, &surface));
  return surface;
}

TestForm TestFormCreate(Mesh mesh, CurlewFamily family, int degree, int components) {
  TestForm made;
  OK(CurlewSpaceCreate(mesh, family, degree, components, 0, NULL, &made.space));
  OK(CurlewFormCreate(backend, made.space, CURLEW_GAUSS, degree + 1, &made.form));
  return made;
}

void TestFormDestroy(TestForm *made) {
  OK(CurlewFormDestroy(&made->form));
  OK(CurlewSpaceDestroy(&made->space));
}

void AddTerm(TestForm made, CurlewTerm term, Vec load) {
  OK(load ? CurlewFormAddLoad(made.form, &term, load) : CurlewFormAddTerm(made.form, &term));
  for (int i = 0; i < CURLEW_MAX_COEFFICIENTS; i++) OK(CurlewCoefficientDestroy(&term.coefficients[i].values));
  OK(CurlewQFunctionDestroy(&term.qfunction));
}

CurlewCoefficient Uniform(TestForm made, double value) {
  CurlewCoefficient coefficient;
  OK(CurlewCoefficientCreateUniform(made.form, 1, &value, &coefficient));
  return coefficient;
}

CurlewQFunction Parse(const char source[]) {
  CurlewQFunction qfunction;
  OK(CurlewQFunctionCreateFromSource(backend, "test.h", source, &qfunction));
  return qfunction;
}

Vec Interpolate(TestForm made, CurlewFunction function) {
  double *values;
  Vec local;

  OK(CurlewFormCreateLocalVector(made.form, &local));
  OK(VecGetArrayWrite(local, &values));
  OK(CurlewSpaceInterpolate(made.space, function, values));
  OK(VecRestoreArrayWrite(local, &values));
  return local;
}

double Energy(TestForm made, Vec local) {
  double energy;
  Vec product;

  OK(VecDuplicate(local, &product));
  OK(CurlewFormApply(made.form, local, product, &energy));
  OK(VecDestroy(&product));
  return energy;
}
