// A caller's distributed DMPlex.
#include <petscdmda.h>
#include <petscdmplex.h>

#include "support.h"

typedef struct {
  CurlewShape shape;
  PetscInt across, overlap;
  PetscBool interpolated;
  const char *partitioner;
} Variant;

// PETSc needs a mesh generator for a box of simplices, so they come from one of Curlew's.
static DM CreateSimplices(const CurlewBox *box) {
  PetscInt *cells, vertices;
  PetscMPIInt rank;
  DMLabel marker;
  double *x;
  Mesh mesh;
  DM dm;

  OK(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  OK(CurlewMeshCreateBox(PETSC_COMM_SELF, NULL, box, &mesh));
  const int dim = mesh->dim;
  vertices = (PetscInt)CountEntities(mesh, 0);
  OK(PetscMalloc2(mesh->cells * (dim + 1), &cells, vertices * dim, &x));
  for (PetscInt c = 0, *cell = cells; c < mesh->cells; c++, cell += dim + 1) {
    for (int v = 0; v <= dim; v++) {
      cell[v] = (PetscInt)mesh->vertex_ids[CellGetEntities(mesh->blocks, c)[v]];
      for (int d = 0; d < dim; d++) x[cell[v] * dim + d] = (d ? 1 : 2) * CurlewMeshGetCell(mesh, c).nodes[v * dim + d];
    }
    OK(DMPlexInvertCell(DMPolytopeTypeSimpleShape(dim, PETSC_TRUE), cell));
  }
  OK(DMPlexCreateFromCellListPetsc(PETSC_COMM_WORLD, dim, rank ? 0 : mesh->cells, rank ? 0 : vertices, dim + 1,
                                   PETSC_TRUE, cells, dim, x, &dm));
  OK(DMCreateLabel(dm, "marker"));
  OK(DMGetLabel(dm, "marker", &marker));
  OK(DMPlexMarkBoundaryFaces(dm, 1, marker));
  OK(PetscFree2(cells, x));
  OK(CurlewMeshDestroy(&mesh));
  return dm;
}

// The box [0, 2] x [0, 1] x [0, 1] on rank 0, with two cubes along x and the label "marker" on its boundary.
static DM CreateBox(CurlewShape shape, PetscInt across) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const CurlewBox box = {.shape = shape, .cubes = {2, across, across}};
  DM dm;

  if (!reference->tensor) return CreateSimplices(&box);
  OK(DMPlexCreateBoxMesh(PETSC_COMM_WORLD, reference->dim, PETSC_FALSE, box.cubes, NULL, (PetscReal[]){2, 1, 1}, NULL,
                         PETSC_TRUE, 0, PETSC_TRUE, &dm));
  return dm;
}

static void Replace(DM *dm, DM other) {
  if (!other) return;
  OK(DMDestroy(dm));
  *dm = other;
}

static void FindCentre(DM dm, PetscInt point, double centre[3]) {
  PetscScalar *x = NULL;
  PetscInt dim, size;
  Vec coordinates;
  DM layout;

  OK(DMGetDimension(dm, &dim));
  OK(DMGetCoordinateDM(dm, &layout));
  OK(DMGetCoordinatesLocalNoncollective(dm, &coordinates));
  OK(DMPlexVecGetClosure(layout, NULL, coordinates, point, &size, &x));
  centre[0] = centre[1] = centre[2] = 0;
  for (PetscInt i = 0; i < size; i++) centre[i % dim] += x[i] * (double)dim / (double)size;
  OK(DMPlexVecRestoreClosure(layout, NULL, coordinates, point, &size, &x));
}

// After the DM is distributed, so that a rank has only the labels and values that it uses.
static void Mark(DM dm, int heights) {
  OK(DMGetCoordinatesLocalSetUp(dm));
  for (int height = 0; height < heights; height++) {
    PetscInt first, end;

    OK(DMPlexGetHeightStratum(dm, height, &first, &end));
    for (PetscInt point = first; point < end; point++) {
      double x[3];

      FindCentre(dm, point, x);
      if (height == 0) OK(DMSetLabelValue(dm, "Cell Sets", point, x[0] < 1 ? 7 : 3));
      if (height == 0 && x[0] > 1) OK(DMSetLabelValue(dm, "right", point, point % 2));
      if (height == 1 && fabs(x[0]) < 1e-9) OK(DMSetLabelValue(dm, "Face Sets", point, 9));
      if (height == 1 && fabs(x[0] - 2) < 1e-9) OK(DMSetLabelValue(dm, "right", point, 1));
      if (height == 1 && fabs(x[0] - 1) < 1e-9) OK(DMSetLabelValue(dm, "middle", point, 1));
    }
  }
}

static DM Create(Variant variant) {
  DM dm = CreateBox(variant.shape, variant.across), other;
  PetscPartitioner partitioner;

  OK(DMPlexGetPartitioner(dm, &partitioner));
  OK(PetscPartitionerSetType(partitioner, variant.partitioner));
  OK(DMPlexDistribute(dm, variant.overlap, NULL, &other));
  Replace(&dm, other);
  return dm;
}

static DM CreateBare(Variant variant) {
  DM dm = CreateBox(variant.shape, variant.across), other;

  OK(DMPlexUninterpolate(dm, &other));
  OK(DMPlexCopyCoordinates(dm, other));
  Replace(&dm, other);
  OK(DMPlexDistribute(dm, variant.overlap, NULL, &other));
  Replace(&dm, other);
  return dm;
}

// Every cell that the rank owns in the DM is there once, in the same place.
static void AssertKeepsCells(DM dm, Mesh mesh) {
  PetscInt cells, owned = 0;
  const PetscInt *numbers;
  bool *seen;
  IS numbering;

  OK(DMPlexCreateCellNumbering(dm, PETSC_TRUE, &numbering));
  OK(ISGetLocalSize(numbering, &cells));
  OK(ISGetIndices(numbering, &numbers));
  OK(PetscCalloc1(cells + 1, &seen));
  for (PetscInt c = 0; c < cells; c++) owned += numbers[c] >= 0;
  assert_int_equal(CurlewMeshGetInfo(mesh).cells, owned);
  for (PetscInt c = 0; c < owned; c++) {
    const PetscInt point = CurlewMeshGetPlexPoint(mesh, c);
    const CurlewMeshCell cell = CurlewMeshGetCell(mesh, c);
    double centre[3];

    assert_true(numbers[point] >= 0 && !seen[point]);
    seen[point] = true;
    FindCentre(dm, point, centre);
    for (int i = 0; i < cell.num_nodes * mesh->dim; i++) centre[i % mesh->dim] -= cell.nodes[i] / cell.num_nodes;
    for (int d = 0; d < mesh->dim; d++) AssertNear(centre[d], 0, 1e-14);
  }
  OK(PetscFree(seen));
  OK(ISRestoreIndices(numbering, &numbers));
  OK(ISDestroy(&numbering));
}

// `facets` is their number in a plane of constant x, or 0 if the DM had none.
static void AssertGroups(Mesh mesh, PetscInt64 facets) {
  CurlewGroup group;

  AssertValid(mesh);
  AssertNear(Volume(mesh, NULL), 2, 1e-11);
  assert_int_equal(mesh->num_regions, 3);
  OK(CurlewMeshFindRegion(mesh, "7", &group));
  AssertNear(Volume(mesh, group), 1, 1e-11);
  OK(CurlewMeshFindRegion(mesh, "right", &group));
  AssertNear(Volume(mesh, group), 1, 1e-11);
  if (!facets) return;
  OK(CurlewMeshFindSurface(mesh, "right", &group));
  assert_int_equal(CountMembers(mesh, group), facets);
  AssertInPlane(mesh, group, 0, 2);
  OK(CurlewMeshFindSurface(mesh, "middle", &group));
  assert_int_equal(CountMembers(mesh, group), 2 * facets);
  AssertInPlane(mesh, group, 0, 1);
  OK(CurlewMeshFindSurface(mesh, "9", &group));
  assert_int_equal(CountMembers(mesh, group), facets);
  AssertInPlane(mesh, group, 0, 0);
  OK(CurlewMeshFindSurface(mesh, "marker", &group));
  assert_int_equal(CountMembers(mesh, group), CountMembers(mesh, CurlewMeshGetBoundary(mesh)));
}

static void Check(Variant variant) {
  const PetscInt n = variant.across;
  const PetscInt64 facets =
      CurlewShapeGetCell(variant.shape)->dim == 2 ? n : (variant.shape == CURLEW_TET ? 2 : 1) * n * n;
  DM dm = variant.interpolated ? Create(variant) : CreateBare(variant);
  Mesh mesh;

  Mark(dm, variant.interpolated ? 2 : 1);
  OK(CurlewMeshCreateFromPlex(dm, &mesh));
  AssertKeepsCells(dm, mesh);
  OK(DMDestroy(&dm));
  AssertGroups(mesh, variant.interpolated ? facets : 0);
  assert_int_equal(CountMembers(mesh, CurlewMeshGetBoundary(mesh)),
                   facets / n * (mesh->dim == 2 ? 2 * n + 4 : 2 * n + 8));
  OK(CurlewMeshRefine(1, &mesh));
  AssertGroups(mesh, variant.interpolated ? facets << (mesh->dim - 1) : 0);
  OK(CurlewMeshDestroy(&mesh));
}

static void CellsAndLabelsAreKept(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_TRIANGLE; shape <= CURLEW_HEX; shape++)
    for (PetscInt overlap = 0; overlap < 2; overlap++)
      Check((Variant){shape, 3, overlap, PETSC_TRUE, PETSCPARTITIONERSIMPLE});
}

static void FacesAreNotNeeded(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_TRIANGLE; shape <= CURLEW_HEX; shape++)
    for (PetscInt overlap = 0; overlap < 2; overlap++) Check((Variant){shape, 3, overlap, PETSC_FALSE, NULL});
}

static void RanksMayBeEmpty(PETSC_UNUSED void **state) {
  Check((Variant){CURLEW_HEX, 1, 1, PETSC_TRUE, PETSCPARTITIONERSIMPLE});
  Check((Variant){CURLEW_TET, 2, 0, PETSC_TRUE, PETSCPARTITIONERGATHER});
}

static void APrismIsTaken(PETSC_UNUSED void **state) {
  Mesh mesh;
  DM dm;

  OK(DMPlexCreateReferenceCell(PETSC_COMM_WORLD, DM_POLYTOPE_TRI_PRISM, &dm));
  OK(CurlewMeshCreateFromPlex(dm, &mesh));
  AssertNear(Volume(mesh, NULL), 4 * (double)mesh->global_cells, 1e-13);
  OK(CurlewMeshDestroy(&mesh));
  OK(DMDestroy(&dm));
}

// As codes that use libCEED set it.
static void ATensorOrderOfClosuresIsHarmless(PETSC_UNUSED void **state) {
  DM dm = Create((Variant){CURLEW_HEX, 2, 0, PETSC_TRUE, PETSCPARTITIONERSIMPLE}), layout;
  Mesh mesh;

  Mark(dm, 2);
  OK(DMPlexCreateCoordinateSpace(dm, 1, PETSC_FALSE, PETSC_TRUE));
  OK(DMGetCoordinateDM(dm, &layout));
  OK(DMPlexSetClosurePermutationTensor(layout, PETSC_DETERMINE, NULL));
  OK(CurlewMeshCreateFromPlex(dm, &mesh));
  AssertGroups(mesh, 4);
  OK(CurlewMeshDestroy(&mesh));
  OK(DMDestroy(&dm));
}

static void ChildrenKnowTheirPoints(PETSC_UNUSED void **state) {
  DM dm = Create((Variant){CURLEW_QUAD, 3, 1, PETSC_TRUE, PETSCPARTITIONERSIMPLE});
  const int32_t *cells;
  PetscInt count, value;
  CurlewGroup group;
  Mesh mesh;

  Mark(dm, 2);
  OK(CurlewMeshCreateFromPlex(dm, &mesh));
  OK(CurlewMeshRefine(2, &mesh));
  OK(CurlewMeshFindRegion(mesh, "3", &group));
  OK(CurlewRegionGetCells(group, &count, &cells));
  for (PetscInt i = 0; i < count; i++) {
    OK(DMGetLabelValue(dm, "Cell Sets", CurlewMeshGetPlexPoint(mesh, cells[i]), &value));
    assert_int_equal(value, 3);
  }
  ASSERT_REFUSED(CurlewMeshFindRegion(mesh, "left", &group), "'right', 3, 7");
  OK(CurlewMeshDestroy(&mesh));
  OK(DMDestroy(&dm));
}

static void AssertRefused(DM dm, const char words[]) {
  Mesh mesh;

  ASSERT_REFUSED(CurlewMeshCreateFromPlex(dm, &mesh), words);
  OK(DMDestroy(&dm));
}

static void OtherKindsAreRefused(PETSC_UNUSED void **state) {
  const DMBoundaryType periodic[] = {DM_BOUNDARY_PERIODIC, DM_BOUNDARY_NONE};
  DM dm;

  for (int localized = 0; localized < 2; localized++) {
    OK(DMPlexCreateBoxMesh(PETSC_COMM_WORLD, 2, PETSC_FALSE, (PetscInt[]){4, 4}, NULL, NULL, periodic, PETSC_TRUE, 0,
                           PETSC_TRUE, &dm));
    if (localized) OK(DMLocalizeCoordinates(dm));
    AssertRefused(dm, "periodic");
  }
  dm = Create((Variant){CURLEW_QUAD, 3, 0, PETSC_TRUE, PETSCPARTITIONERSIMPLE});
  OK(DMPlexCreateCoordinateSpace(dm, 2, PETSC_FALSE, PETSC_TRUE));
  AssertRefused(dm, "Curved cells");
  OK(DMPlexCreateReferenceCell(PETSC_COMM_WORLD, DM_POLYTOPE_PYRAMID, &dm));
  AssertRefused(dm, "pyramid cells");
  OK(DMPlexCreateReferenceCell(PETSC_COMM_WORLD, DM_POLYTOPE_SEGMENT, &dm));
  AssertRefused(dm, "no cells");
  OK(DMPlexCreateSphereMesh(PETSC_COMM_WORLD, 2, PETSC_FALSE, 1, &dm));
  AssertRefused(dm, "surface in 3D");
  OK(DMPlexCreateDefaultReferenceTree(PETSC_COMM_SELF, 2, PETSC_FALSE, &dm));
  AssertRefused(dm, "hanging nodes");
  OK(DMPlexCreate(PETSC_COMM_WORLD, &dm));
  AssertRefused(dm, "no coordinates");
  OK(DMDACreate(PETSC_COMM_WORLD, &dm));
  AssertRefused(dm, "not a DMPlex");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(CellsAndLabelsAreKept),
      cmocka_unit_test(FacesAreNotNeeded),
      cmocka_unit_test(RanksMayBeEmpty),
      cmocka_unit_test(APrismIsTaken),
      cmocka_unit_test(ATensorOrderOfClosuresIsHarmless),
      cmocka_unit_test(ChildrenKnowTheirPoints),
      cmocka_unit_test(OtherKindsAreRefused),
  };

  return RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));
}
