// Boxes, and cells given by the caller.
#include <petscdt.h>

#include "mesh/sources/lattice.h"
#include "support.h"

static const CurlewShape shapes[] = {CURLEW_TRIANGLE, CURLEW_QUAD, CURLEW_TET, CURLEW_HEX, CURLEW_PRISM};

static Mesh CreateBox(CurlewBox box) {
  Mesh mesh;

  OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, NULL, &box, &mesh));
  AssertValid(mesh);
  return mesh;
}

static void AssertIsUnitBox(Mesh mesh, CurlewBox box) {
  const char *const names[] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  const int dim = mesh->dim, cuts = box.shape == CURLEW_TET ? 6 : CurlewShapeGetCell(box.shape)->tensor ? 1 : 2;
  PetscInt64 cubes = 1, vertices = 1, boundary = 0, euler = 0;

  for (int d = 0; d < dim; d++) {
    cubes *= box.cubes[d];
    vertices *= box.cubes[d] + 1;
    assert_true(mesh->lower[d] == 0 && mesh->upper[d] == 1);
  }
  assert_int_equal(mesh->num_surfaces, 2 * dim);
  for (int side = 0; side < 2 * dim; side++) {
    const PetscInt64 facets =
        cubes / box.cubes[side / 2] * (box.shape == CURLEW_TET || (box.shape == CURLEW_PRISM && side >= 4) ? 2 : 1);
    const Group *surface;

    OK(CurlewMeshFindSurface(mesh, names[side], &surface));
    assert_int_equal(surface->number, side + 1);
    assert_int_equal(CountMembers(mesh, surface), facets);
    AssertInPlane(mesh, surface, side / 2, side % 2);
    boundary += facets;
  }
  const CurlewReferenceCell *reference = CurlewShapeGetCell(box.shape);
  const int sides = reference->first[dim] - reference->first[dim - 1];
  assert_int_equal(mesh->global_cells, cuts * cubes);
  assert_int_equal(CountMembers(mesh, &mesh->boundary), boundary);
  assert_int_equal(CountEntities(mesh, 0), vertices);
  assert_int_equal(2 * CountEntities(mesh, dim - 1), sides * mesh->global_cells + boundary);
  for (int d = 0; d <= dim; d++) euler += (d % 2 ? -1 : 1) * CountEntities(mesh, d);
  assert_int_equal(euler, 1);
  AssertNear(Volume(mesh, NULL), 1, 1e-12);
}

static void BoxesHaveTheirEntitiesSidesAndVolume(PETSC_UNUSED void **state) {
  const CurlewBox boxes[] = {{.cubes = {1, 1, 1}},
                             {.cubes = {1, 2, 1}},
                             {.cubes = {5, 3, 4}, .jitter = 0.3},
                             {.cubes = {6, 4, 2}, .kershaw = 0.3},
                             {.cubes = {3, 2, 3}, .jitter = 0.1, .warp = 0.1}};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(boxes) * 5; i++) {
    CurlewBox box = boxes[i / 5];
    box.shape = shapes[i % 5];
    Mesh mesh = CreateBox(box);

    AssertIsUnitBox(mesh, box);
    assert_int_equal(CountCurvedCells(mesh), box.warp != 0 ? mesh->global_cells : 0);
    OK(CurlewMeshDestroy(&mesh));
  }
}

// Coordinates by vertex id, of this rank's hexes.
static void ListVertices(Mesh mesh, double x[][3]) {
  for (PetscInt i = 0; i < mesh->cells * 8; i++) {
    GetVertex(mesh->blocks, i / 8, (int)(i % 8), x[mesh->vertex_ids[mesh->blocks->entities[i / 8 * 26 + i % 8]]]);
  }
}

static void JitterIsBoundedAndTheSameOnAnyRankCount(PETSC_UNUSED void **state) {
  const CurlewBox box = {.shape = CURLEW_HEX, .cubes = {4, 4, 4}, .jitter = 0.3};
  double whole[125][3] = {0}, part[125][3], largest = 0;
  Mesh alone, mesh = CreateBox(box);

  OK(CurlewMeshCreateBox(PETSC_COMM_SELF, NULL, &box, &alone));
  ListVertices(alone, whole);
  memcpy(part, whole, sizeof part);
  ListVertices(mesh, part);
  assert_memory_equal(part, whole, sizeof part);
  for (int v = 0; v < 125; v++) largest = fmax(largest, fabs(4 * whole[v][0] - v % 5));
  assert_true(largest > 0.1 && largest <= 0.15);
  OK(CurlewMeshDestroy(&alone));
  OK(CurlewMeshDestroy(&mesh));
}

static void CellIdsCountThroughTheCubes(PETSC_UNUSED void **state) {
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(shapes); s++) {
    Mesh mesh = CreateBox((CurlewBox){.shape = shapes[s], .cubes = {5, 3, 2}});

    assert_int_equal(mesh->box->shape, shapes[s]);
    for (PetscInt c = 0; c < mesh->cells; c++) {
      const PetscInt64 number = mesh->blocks->ids[c] / BoxCountCellsOfCube(shapes[s]);
      const PetscInt64 cube[3] = {number % 5, number / 5 % 3, number / 15};
      double corner[3];

      GetVertex(mesh->blocks, c, 0, corner);
      for (int d = 0; d < 3; d++) AssertNear(corner[d] * (double)mesh->box->cubes[d], (double)cube[d], 1e-14);
    }
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void KershawFollowsItsDefinition(PETSC_UNUSED void **state) {
  const CurlewBox box = {.shape = CURLEW_HEX, .cubes = {6, 2, 2}, .kershaw = 0.3};
  const double middle[] = {0.15, 0.15, 0.85, 0.5, 0.15, 0.85, 0.85};
  double x[63][3] = {0};
  Mesh mesh;

  OK(CurlewMeshCreateBox(PETSC_COMM_SELF, NULL, &box, &mesh));
  ListVertices(mesh, x);
  for (int i = 0; i < 7; i++) {
    for (int d = 0; d < 3; d++) AssertNear(x[28 + i][d], d ? middle[i] : i / 6.0, 1e-14);
  }
  OK(CurlewMeshDestroy(&mesh));
}

// A Hilbert curve through a box of 2^k cubes a side steps only between neighbours.
static void CellsFollowAHilbertCurve(PETSC_UNUSED void **state) {
  for (int dim = 2; dim <= 3; dim++) {
    const CurlewBox box = {.shape = dim == 2 ? CURLEW_QUAD : CURLEW_HEX, .cubes = {16, 16, 16}};
    Mesh mesh;

    OK(CurlewMeshCreateBox(PETSC_COMM_SELF, NULL, &box, &mesh));
    for (PetscInt c = 1; c < mesh->cells; c++) {
      const double *x = mesh->blocks->nodes + (size_t)c * (dim << dim), *previous = x - (dim << dim);
      double step = 0;

      for (int d = 0; d < dim; d++) step += fabs(x[d] - previous[d]);
      AssertNear(step, 1.0 / 16, 1e-14);
    }
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void CellsAndOwnersAreBalanced(PETSC_UNUSED void **state) {
  Mesh mesh = CreateBox((CurlewBox){.shape = CURLEW_HEX, .cubes = {12, 12, 12}});
  PetscInt foreign, most;
  PetscMPIInt size;

  OK(MPI_Comm_size(mesh->comm, &size));
  OK(PetscSFGetGraph(mesh->owners, NULL, &foreign, NULL, NULL));
  OK(MPI_Allreduce(&foreign, &most, 1, MPIU_INT, MPI_MAX, mesh->comm));
  AssertNear((double)mesh->cells * size / (double)mesh->global_cells, 1, 0.05);
  assert_true(2 * foreign >= most);
  assert_true(most <= 25 * 25 * 2);  // the entities of two planes through the box
  OK(CurlewMeshDestroy(&mesh));
}

// Asserts that each cell has one rank, and each rank its share. Returns the most sides that a rank has towards others.
static PetscInt CutLattice(int dim, const PetscInt sizes[LATTICE_AXES], int ranks) {
  const PetscInt strides[] = {sizes[3], sizes[3] * sizes[0], sizes[3] * sizes[0] * sizes[1]};
  const PetscInt cells = strides[2] * sizes[2];
  PetscInt *holders, *sides, total = 0, most = 0;

  OK(PetscCalloc2(cells, &holders, ranks + 1, &sides));
  for (int rank = 0; rank < ranks; rank++) {
    PetscInt64 *ids;
    PetscInt count;

    OK(LatticeListShare(dim, sizes, rank, ranks, &count, &ids));
    assert_true(count >= cells / ranks && count <= (cells + ranks - 1) / ranks);
    for (PetscInt i = 0; i < count; i++, total++) {
      assert_true(ids[i] >= 0 && ids[i] < cells);
      assert_int_equal(holders[ids[i]], 0);
      holders[ids[i]] = rank + 1;
    }
    OK(PetscFree(ids));
  }
  assert_int_equal(total, cells);
  for (PetscInt c = 0; c < cells; c++)
    for (int d = 0; d < 3; d++) {
      if (c / strides[d] % sizes[d] == 0 || holders[c] == holders[c - strides[d]]) continue;
      sides[holders[c]]++;
      sides[holders[c - strides[d]]]++;
    }
  for (int rank = 1; rank <= ranks; rank++) most = PetscMax(most, sides[rank]);
  OK(PetscFree2(holders, sides));
  return most;
}

static void AnyNumberOfRanksGetsEqualAndCompactShares(PETSC_UNUSED void **state) {
  for (int ranks = 1; ranks <= 40; ranks++) {
    CutLattice(3, (PetscInt[]){2, 1, 3, 6}, ranks);
    CutLattice(2, (PetscInt[]){37, 2, 1, 2}, ranks);
    assert_true(CutLattice(3, (PetscInt[]){23, 19, 17, 1}, ranks) <= 1.3 * 6 * pow(23.0 * 19 * 17 / ranks, 2.0 / 3));
  }
  assert_int_equal(CutLattice(3, (PetscInt[]){12, 12, 12, 1}, 27), 6 * 4 * 4);
  assert_int_equal(CutLattice(2, (PetscInt[]){30, 50, 1, 1}, 15), 4 * 10);
  assert_int_equal(CutLattice(3, (PetscInt[]){64, 64, 64, 1}, 4096), 6 * 4 * 4);
  assert_true(CutLattice(3, (PetscInt[]){100, 100, 101, 1}, 1009) <= 1.3 * 6 * 10 * 10);
}

static void AnotherPartitionerCanBeChosen(PETSC_UNUSED void **state) {
  OK(PetscOptionsSetValue(NULL, "-petscpartitioner_type", "gather"));
  Mesh mesh = CreateBox((CurlewBox){.shape = CURLEW_TET, .cubes = {3, 3, 3}});
  OK(PetscOptionsClearValue(NULL, "-petscpartitioner_type"));
  assert_true(mesh->cells == 0 || mesh->cells == mesh->global_cells);
  OK(CurlewMeshDestroy(&mesh));
}

static void OnlyOptionsWithThePrefixAreRead(PETSC_UNUSED void **state) {
  const CurlewBox box = {.shape = CURLEW_HEX, .cubes = {4, 4, 4}};
  bool marked[64] = {true};
  Mesh gathered, spread;

  OK(PetscOptionsSetValue(NULL, "-one_petscpartitioner_type", "gather"));
  OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, "one_", &box, &gathered));
  OK(CurlewMeshCreateBox(PETSC_COMM_WORLD, "other_", &box, &spread));
  OK(CurlewMeshRefineMarked(marked, &gathered));
  OK(PetscOptionsClearValue(NULL, "-one_petscpartitioner_type"));
  assert_true(gathered->cells == 0 || gathered->cells == gathered->global_cells);
  assert_true(spread->cells > 0);
  OK(CurlewMeshDestroy(&gathered));
  OK(CurlewMeshDestroy(&spread));
}

static void BadBoxesAreRefused(PETSC_UNUSED void **state) {
  const struct {
    CurlewBox box;
    const char *words;
  } cases[] = {
      {{.shape = CURLEW_HEX, .cubes = {2, 2, 0}}, "each of its 3 axes"},
      {{.shape = CURLEW_TET, .cubes = {2000, 2000, 2000}}, "4.8e+10 cells"},
      {{.shape = CURLEW_HEX, .cubes = {4, 4, 4}, .kershaw = 0.3}, "multiple of 6"},
      {{.shape = CURLEW_HEX, .cubes = {4, 4, 4}, .jitter = NAN}, "jitter must be"},
      {{.shape = CURLEW_TET, .cubes = {6, 6, 6}, .jitter = 0.99}, "is tangled"},
      {{.shape = CURLEW_HEX, .cubes = {4, 4, 4}, .warp = 0.5}, "is tangled"},
  };
  Mesh mesh;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    ASSERT_REFUSED(CurlewMeshCreateBox(PETSC_COMM_WORLD, NULL, &cases[i].box, &mesh), cases[i].words);
  }
}

// Vertices 3 and 5 lie above the triangle 0, 1, 2; vertex 4 lies below it, and vertex 6 in its plane.
static PetscErrorCode CreateTets(PetscInt cells, const PetscInt vertices[], Mesh *mesh) {
  static const double x[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -2, 1, 1, 1, 1, 1, 0};

  return CurlewMeshCreateFromCells(PETSC_COMM_WORLD, NULL, CURLEW_TET, 7, x, cells, vertices, mesh);
}

static void GivenCellsMayBeTurnedAndMirrored(PETSC_UNUSED void **state) {
  for (PetscInt order = 0; order < 24; order++) {
    const PetscInt below[] = {0, 1, 2, 4};
    PetscInt vertices[8] = {0, 1, 2, 3}, permutation[4] = {0, 1, 2, 3};
    Mesh mesh;

    OK(PetscDTEnumPerm(4, order, permutation, NULL));
    for (int v = 0; v < 4; v++) vertices[4 + v] = below[permutation[v]];
    OK(CreateTets(2, vertices, &mesh));
    AssertValid(mesh);
    assert_int_equal(CountEntities(mesh, 1), 9);
    assert_int_equal(CountMembers(mesh, &mesh->boundary), 6);
    AssertNear(Volume(mesh, NULL), 0.5, 1e-14);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void BadCellsAreRefused(PETSC_UNUSED void **state) {
  const double square[] = {0, 0, 1, 0, 0, 1, 1, 1};
  const PetscInt flat[] = {0, 1, 2, 6}, folded[] = {0, 1, 2, 3, 0, 1, 2, 5}, missing[] = {0, 1, 2, 7};
  const PetscInt three[] = {0, 1, 2, 3, 0, 1, 2, 4, 0, 1, 2, 5}, crossed[] = {0, 1, 3, 2};
  Mesh mesh;

  ASSERT_REFUSED(CreateTets(0, NULL, &mesh), "no cells");
  ASSERT_REFUSED(CreateTets(1, flat, &mesh), "tet at (0.5, 0.5, 0) is flat");
  ASSERT_REFUSED(CreateTets(2, folded, &mesh), "tangled with a neighbour");
  ASSERT_REFUSED(CreateTets(3, three, &mesh), "several cells");
  ASSERT_REFUSED(CreateTets(1, missing, &mesh), "vertex 7");
  ASSERT_REFUSED(CurlewMeshCreateFromCells(PETSC_COMM_WORLD, NULL, CURLEW_QUAD, 4, square, 1, crossed, &mesh),
                 "quad at (0.5, 0.5) is flat or tangled");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(BoxesHaveTheirEntitiesSidesAndVolume),
      cmocka_unit_test(JitterIsBoundedAndTheSameOnAnyRankCount),
      cmocka_unit_test(CellIdsCountThroughTheCubes),
      cmocka_unit_test(KershawFollowsItsDefinition),
      cmocka_unit_test(CellsFollowAHilbertCurve),
      cmocka_unit_test(CellsAndOwnersAreBalanced),
      cmocka_unit_test(AnyNumberOfRanksGetsEqualAndCompactShares),
      cmocka_unit_test(AnotherPartitionerCanBeChosen),
      cmocka_unit_test(OnlyOptionsWithThePrefixAreRead),
      cmocka_unit_test(BadBoxesAreRefused),
      cmocka_unit_test(GivenCellsMayBeTurnedAndMirrored),
      cmocka_unit_test(BadCellsAreRefused),
  };

  return RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));
}
