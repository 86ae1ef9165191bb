// The spaces that the program offers.
#pragma once

#include "tests/support/check.h"
#include "tests/support/fields.h"
#include "tests/support/meshes.h"

#define FOR_SHAPES(shape) for (CurlewShape shape = CURLEW_TRIANGLE; (shape) <= CURLEW_PRISM; (shape)++)

// Runs the check on each space without Dirichlet surfaces, then destroys the mesh.
static inline void CheckSpacesUpTo(Mesh *mesh, const int max_degrees[2], void (*check)(Space space)) {
  for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++)
    for (int degree = 1; degree <= max_degrees[family]; degree++) {
      Space space;
      OK(CurlewSpaceCreate(*mesh, family, degree, 1, 0, NULL, &space));
      check(space);
      OK(CurlewSpaceDestroy(&space));
    }
  OK(CurlewMeshDestroy(mesh));
}

static inline void CheckSpaces(Mesh *mesh, CurlewShape shape, void (*check)(Space space)) {
  const int max_degrees[2][2] = {{6, 5}, {8, 6}};  // [tensor][family]

  CheckSpacesUpTo(mesh, max_degrees[CurlewShapeGetCell(shape)->tensor], check);
}

static inline Mesh CreateBox(MPI_Comm comm, CurlewShape shape, int cubes, double warp) {
  Mesh mesh;

  OK(CurlewMeshCreateBox(comm, NULL, &(CurlewBox){.shape = shape, .cubes = {cubes, cubes, cubes}, .warp = warp},
                         &mesh));
  return mesh;
}

// A local vector of NaNs, so that an unknown left unset shows.
static inline double *CreateUnset(Space space) {
  double *local;

  OK(PetscMalloc1(space->local_size + 1, &local));
  for (PetscInt i = 0; i < space->local_size; i++) local[i] = NAN;
  return local;
}

// Assertions on the result hold or fail on all ranks together.
static inline PetscInt64 SumOverRanks(PetscInt64 count) {
  assert_int_equal(MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD), MPI_SUCCESS);
  return count;
}
