// Integrals over surfaces.
#include "mesh/facets.h"

#include "mesh/refine.h"
#include "support.h"

typedef struct {
  double area, flux;  // the flux is that of x
} Integrals;

static void AddPoint(const FacetBatch *batch, double weight, double m[4][3], Integrals *sums) {
  double normal[3] = {0}, determinant = 0;

  for (int a = 0; a < 3; a++) {
    const double *u = m[1 + (a + 1) % 3], *v = m[1 + (a + 2) % 3];

    for (int d = 0; d < 3; d++) {
      const double cofactor = u[(d + 1) % 3] * v[(d + 2) % 3] - u[(d + 2) % 3] * v[(d + 1) % 3];
      normal[d] += cofactor * batch->normal[a];
      determinant += cofactor * m[1 + a][d] / 3;
    }
  }
  sums->area += weight * hypot(hypot(normal[0], normal[1]), normal[2]);
  for (int d = 0; d < 3; d++) sums->flux += copysign(weight, determinant) * normal[d] * m[0][d];
}

static Integrals Integrate(Mesh mesh, const Group *surface) {
  Integrals sums = {0};
  FacetBatches all;
  PetscInt facets = 0;

  OK(FacetBatchesCreate(mesh, surface, 5, &all));
  for (int i = 0; i < all.count; i++) {
    const FacetBatch *batch = &all.batches[i];
    const CellBlock *block = &mesh->blocks[batch->block];
    CurlewElement element;

    OK(CurlewElementCreate(block->shape, CURLEW_H1, block->geometry_degree, &element));
    for (PetscInt c = 0; c < batch->count; c++, facets++) {
      for (int q = 0; q < batch->quadrature.size; q++) {
        double m[4][3];

        MapPoint(block, batch->cells[c], element, batch->quadrature.points + (size_t)q * mesh->dim, m);
        AddPoint(batch, batch->quadrature.weights[q], m, &sums);
      }
    }
    OK(CurlewElementDestroy(&element));
  }
  assert_int_equal(facets, surface->count);
  OK(FacetBatchesDestroy(&all));
  OK(MPI_Allreduce(MPI_IN_PLACE, &sums, 2, MPI_DOUBLE, MPI_SUM, mesh->comm));
  return sums;
}

static void SidesOfBoxesHaveUnitAreaAndPointOutward(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_TRIANGLE; shape <= CURLEW_PRISM; shape++) {
    Mesh mesh;

    OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, NULL, &(CurlewBox){.shape = shape, .cubes = {2, 3, 1}, .warp = 0.1},
                           &mesh));
    OK(CurlewMeshRefine(1, &mesh));
    for (int side = 0; side < 2 * mesh->dim; side++) {
      const Integrals sums = Integrate(mesh, &mesh->surfaces[side]);

      AssertNear(sums.area, 1, 1e-13);
      AssertNear(sums.flux, side % 2, 1e-13);
    }
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void TheDivergenceTheoremHolds(PETSC_UNUSED void **state) {
  const char *const paths[] = {"meshes/pipe_tet2.msh", "meshes/pipe_hex3.msh", "meshes/mixed2.msh",
                               "meshes/lshape_tri.msh", "meshes/lshape_quad.msh"};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(paths); i++) {
    Mesh mesh;

    OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, paths[i], &mesh));
    AssertNear(Integrate(mesh, &mesh->boundary).flux, mesh->dim * Volume(mesh, NULL), 1e-12);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void InnerSurfacesCountFromBothSides(PETSC_UNUSED void **state) {
  const Group *middle;
  Mesh mesh;

  OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, "meshes/groups.msh", &mesh));
  OK(CurlewMeshFindSurface(mesh, "middle", &middle));
  const Integrals sums = Integrate(mesh, middle);
  AssertNear(sums.area, 2, 1e-13);
  AssertNear(sums.flux, 0, 1e-13);
  OK(CurlewMeshDestroy(&mesh));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(SidesOfBoxesHaveUnitAreaAndPointOutward),
      cmocka_unit_test(TheDivergenceTheoremHolds),
      cmocka_unit_test(InnerSurfacesCountFromBothSides),
  };

  return RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));
}
