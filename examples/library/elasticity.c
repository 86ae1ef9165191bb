// Linear elasticity on a DMPlex, with the QFunction of hooke.h: a bar hangs from its top and stretches under its own
// weight. In this folder:
//
//   mpiexec -n 2 build/elasticity -dm_refine 1
#include <curlew/solver.h>
#include <petscdmplex.h>

static const double nu = 0.3;  // Poisson's ratio; Young's modulus and the weight of a unit volume are 1

// The displacement whose only stress is z, along z. Elements of degree 2 hold it exactly.
static PetscErrorCode Exact(PETSC_UNUSED void *context, PetscInt count, const double points[], double values[]) {
  for (PetscInt i = 0; i < count; i++) {
    const double x = points[3 * i], y = points[3 * i + 1], z = points[3 * i + 2];
    values[3 * i] = -nu * x * z;
    values[3 * i + 1] = -nu * y * z;
    values[3 * i + 2] = (z * z + nu * (x * x + y * y)) / 2;
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv) {
  const double lame[2] = {nu / ((1 + nu) * (1 - 2 * nu)), 1 / (2 * (1 + nu))}, weight[3] = {0, 0, -1};
  const CurlewFunction exact = {Exact, NULL};
  CurlewTerm stiffness = {.coefficients = {{"lame", NULL}}},
             gravity = {.built_in = "mass", .coefficients = {{"u", NULL}}};
  CurlewBackend backend;
  CurlewMesh mesh;
  CurlewGroup top;
  CurlewSpace space;
  CurlewForm form;
  CurlewOutcome outcome;
  Mat matrix, assembled;
  Vec load, solution;
  KSP ksp;
  DM dm;
  PetscInt block_size;
  double *values, *expected, error = 0;

  if (PetscDefined(HAVE_CUDA)) PetscCall(PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0"));  // any MPI will do
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(CurlewBackendCreate(CurlewWhyNoCuda() ? CURLEW_CPU : CURLEW_CUDA, &backend));
  PetscCall(DMPlexCreateBoxMesh(PETSC_COMM_WORLD, 3, PETSC_FALSE, (PetscInt[]){4, 4, 8}, NULL, (PetscReal[]){1, 1, 2},
                                NULL, PETSC_TRUE, 0, PETSC_TRUE, &dm));
  PetscCall(DMSetFromOptions(dm));  // distributes and refines it
  PetscCall(CurlewMeshCreateFromPlex(dm, &mesh));
  PetscCall(CurlewMeshFindSurface(mesh, "2", &top));  // a value of the label "Face Sets"
  PetscCall(CurlewSpaceCreate(mesh, CURLEW_H1, 2, 3, 1, &top, &space));

  PetscCall(CurlewFormCreate(backend, space, CURLEW_GAUSS, 3, &form));
  PetscCall(CurlewQFunctionCreate(backend, "hooke.h", &stiffness.qfunction));
  PetscCall(CurlewCoefficientCreateUniform(form, 2, lame, &stiffness.coefficients[0].values));
  PetscCall(CurlewFormAddTerm(form, &stiffness));
  PetscCall(CurlewFormGetMatrix(form, &matrix));
  PetscCall(MatCreateVecs(matrix, NULL, &load));
  PetscCall(CurlewCoefficientCreateUniform(form, 3, weight, &gravity.coefficients[0].values));
  PetscCall(CurlewFormAddLoad(form, &gravity, load));

  PetscCall(CurlewFormCreateLocalVector(form, &solution));
  PetscCall(VecGetArray(solution, &values));
  PetscCall(CurlewSpaceInterpolateDirichlet(space, &exact, values));
  PetscCall(VecRestoreArray(solution, &values));
  PetscCall(CurlewKSPCreate(PETSC_COMM_WORLD, backend, &ksp));
  PetscCall(KSPSetOperators(ksp, matrix, matrix));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(CurlewFormSolve(form, ksp, load, solution, &outcome));

  const PetscInt size = CurlewSpaceGetInfo(space).local_size;
  PetscCall(PetscMalloc1(size, &expected));
  PetscCall(CurlewSpaceInterpolate(space, exact, expected));
  PetscCall(VecGetArray(solution, &values));
  for (PetscInt i = 0; i < size; i++) error = fmax(error, fabs(values[i] - expected[i]));
  PetscCall(VecRestoreArray(solution, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(CurlewFormAssemble(form, &assembled));  // as PETSc's own preconditioners would need it
  PetscCall(MatGetBlockSize(assembled, &block_size));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "iterations %" PetscInt_FMT "\nerror %.1e\nblock_size %" PetscInt_FMT "\n",
                        outcome.iterations, error, block_size));

  PetscCall(PetscFree(expected));
  PetscCall(MatDestroy(&assembled));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&load));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(CurlewCoefficientDestroy(&gravity.coefficients[0].values));
  PetscCall(CurlewCoefficientDestroy(&stiffness.coefficients[0].values));
  PetscCall(CurlewQFunctionDestroy(&stiffness.qfunction));
  PetscCall(CurlewFormDestroy(&form));
  PetscCall(CurlewSpaceDestroy(&space));
  PetscCall(CurlewMeshDestroy(&mesh));
  PetscCall(DMDestroy(&dm));
  PetscCall(CurlewBackendDestroy(&backend));
  PetscCall(PetscFinalize());
  return !outcome.converged;
}
