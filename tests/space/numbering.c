// Dimensions, the layout of the local vector, and Dirichlet surfaces.
#include "tests/space/cases.h"

enum { CUBES = 3 };

// With the boundary's unknowns (side = CUBES * degree + 1), or without them (side = CUBES * degree - 1).
static PetscInt64 BoxDimension(CurlewShape shape, CurlewFamily family, PetscInt64 p, bool boundary) {
  const PetscInt64 n = CUBES, side = n * p + (boundary ? 1 : -1), planes = n + (boundary ? 1 : -1);
  const PetscInt64 squares = 3 * n * n * planes, cubes = n * n * n;
  const PetscInt64 edges = 3 * n * planes * planes + squares + cubes, faces = 2 * squares + 6 * cubes;

  if (family == CURLEW_H1) return side * side * side;
  if (shape == CURLEW_HEX) return 3 * n * p * side * side;
  return p * edges + p * (p - 1) * faces + p * (p - 1) * (p - 2) * 3 * cubes;
}

// Every unknown is some cell's, and the indices are of the kind that the restriction expects.
static PetscInt64 CountIndexFaults(Space space) {
  double *local = CreateUnset(space);
  PetscInt64 faults = 0;

  for (int b = 0; b < space->mesh->num_blocks; b++) {
    const bool curl = space->family == CURLEW_HCURL,
               paired = curl && space->mesh->blocks[b].shape == CURLEW_TET && space->degree > 1;
    TestIndices block;
    OK(TestIndicesCreate(space, b, &block));
    faults += (block.indices.tridiagonal != NULL) != paired || (block.indices.flips != NULL) != (curl && !paired);
    for (PetscInt i = 0; i < block.layout.cells * block.layout.nodes; i++)
      for (int c = 0; c < space->components; c++) {
        const PetscInt at = block.indices.offsets[i] + c * block.layout.component_stride;
        assert_true(at >= 0 && at < space->local_size);
        local[at] = c;
      }
    OK(TestIndicesDestroy(&block));
  }
  OK(TestUpdateGhosts(space, local));
  for (PetscInt i = 0; i < space->local_size; i++) faults += local[i] != (double)(i % space->components);
  OK(PetscFree(local));
  return faults;
}

static PetscInt64 CountUngroupedGhosts(Space space) {
  const PetscInt *leaves;
  PetscInt64 faults = 0;

  OK(PetscSFSetUp(space->halo));
  OK(PetscSFGetRootRanks(space->halo, NULL, NULL, NULL, &leaves, NULL));
  for (PetscInt i = 0; i < space->ghosts; i++) faults += leaves[i] != i;
  return faults;
}

static void BoxesHaveTheKnownDimensions(PETSC_UNUSED void **state) {
  for (int tet = 0; tet < 2; tet++) {
    const CurlewShape shape = tet ? CURLEW_TET : CURLEW_HEX;
    Mesh mesh = CreateBox(PETSC_COMM_WORLD, shape, CUBES, 0);
    for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++)
      for (int degree = 1; degree <= 4; degree++) {
        const int components = degree % 2 ? 3 : 1;
        Space space;
        OK(CurlewSpaceCreate(mesh, family, degree, components, 1, (const Group *[]){&mesh->boundary}, &space));
        assert_int_equal(space->global_size, components * BoxDimension(shape, family, degree, true));
        assert_int_equal(SumOverRanks(space->owned), components * BoxDimension(shape, family, degree, false));
        assert_int_equal(SumOverRanks(CountIndexFaults(space) + CountUngroupedGhosts(space)), 0);
        OK(CurlewSpaceDestroy(&space));
      }
    OK(CurlewMeshDestroy(&mesh));
  }
}

static PetscErrorCode Position(PETSC_UNUSED void *context, PetscInt count, const double points[], double values[]) {
  return PetscArraycpy(values, points, 3 * count);
}

static PetscErrorCode Constant(void *value, PetscInt count, PETSC_UNUSED const double points[], double values[]) {
  for (PetscInt i = 0; i < 3 * count; i++) values[i] = *(double *)value;
  return PETSC_SUCCESS;
}

// The box's sides in the order given, by their numbers less one.
static void CheckSurfaces(Mesh mesh, int count, const int sides[]) {
  const char *names[] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  double constants[] = {0, 1, 2, 3, 4, 5};
  const Group *surfaces[6];
  CurlewFunction functions[6];
  Space space;
  PetscInt64 wrong = 0;

  for (int s = 0; s < count; s++) {
    OK(CurlewMeshFindSurface(mesh, names[sides[s]], &surfaces[s]));
    functions[s] = (CurlewFunction){Constant, &constants[s]};
  }
  OK(CurlewSpaceCreate(mesh, CURLEW_H1, 3, 3, count, surfaces, &space));
  double *x = CreateUnset(space), *data = CreateUnset(space);
  OK(CurlewSpaceInterpolate(space, (CurlewFunction){Position, NULL}, x));
  OK(CurlewSpaceInterpolateDirichlet(space, functions, data));
  for (PetscInt i = 0; i < space->local_size; i++) {
    int last = -1;
    for (int s = 0; s < count; s++)
      if (x[i - i % 3 + sides[s] / 2] == sides[s] % 2) last = s;
    wrong += i < space->local_size - space->fixed ? last >= 0 || !isnan(data[i]) : data[i] != last;
  }
  assert_int_equal(SumOverRanks(wrong), 0);
  OK(PetscFree(x));
  OK(PetscFree(data));
  OK(CurlewSpaceDestroy(&space));
}

// On tets, ranks touch edges and vertices of a side without holding its facets there.
static void SurfacesFixTheirNodesAndTheLaterOneHolds(PETSC_UNUSED void **state) {
  for (int cubes = 1; cubes <= 4; cubes++) {
    Mesh mesh = CreateBox(PETSC_COMM_WORLD, cubes == 3 ? CURLEW_HEX : CURLEW_TET, cubes, 0);
    CheckSurfaces(mesh, 0, NULL);
    CheckSurfaces(mesh, 1, (int[]){3});
    CheckSurfaces(mesh, 3, (int[]){4, 0, 2});
    CheckSurfaces(mesh, 6, (int[]){5, 1, 2, 0, 4, 3});
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void CheckSubset(Space space) {
  double *local, expected[1024], found[1024];

  OK(TestCreateRandomField(space, 3, &local));
  for (int b = 0; b < space->mesh->num_blocks; b++) {
    const int32_t last = (int32_t)space->mesh->blocks[b].cells - 1, cells[] = {last, 0, last / 2};
    TestIndices all, some;
    OK(TestIndicesCreate(space, b, &all));
    OK(SpaceCreateIndicesOfCells(space, b, 3, cells, &some.layout, &some.indices));
    assert_int_equal(some.layout.cells, 3);
    for (int i = 0; i < 3; i++) {
      TestGather(&all, cells[i], local, expected);
      TestGather(&some, i, local, found);
      assert_memory_equal(found, expected, sizeof(double) * all.layout.nodes);
    }
    OK(TestIndicesDestroy(&all));
    OK(TestIndicesDestroy(&some));
  }
  OK(PetscFree(local));
}

static void SomeCellsHaveTheIndicesTheyHaveAmongAll(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 2, 0.2, 7, &mesh));
    CheckSpaces(&mesh, shape, CheckSubset);
  }
}

static void RefusesSpacesOutOfRange(PETSC_UNUSED void **state) {
  Mesh mesh = CreateBox(PETSC_COMM_WORLD, CURLEW_HEX, 1, 0);
  Space space;

  ASSERT_REFUSED(CurlewSpaceCreate(mesh, CURLEW_H1, 0, 1, 0, NULL, &space), "from 1 to");
  ASSERT_REFUSED(CurlewSpaceCreate(mesh, CURLEW_H1, 8, 1 << 22, 0, NULL, &space),
                 sizeof(PetscInt) == 4 ? "64-bit" : "more ranks");
  assert_null(space);
  OK(CurlewMeshDestroy(&mesh));
}

TEST_MAIN(cmocka_unit_test(BoxesHaveTheKnownDimensions), cmocka_unit_test(SurfacesFixTheirNodesAndTheLaterOneHolds),
          cmocka_unit_test(SomeCellsHaveTheIndicesTheyHaveAmongAll), cmocka_unit_test(RefusesSpacesOutOfRange))
