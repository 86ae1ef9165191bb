// Meshes of several pieces, which may lie apart but neither touch nor overlap.
#include "support.h"

enum { MAX_VERTICES = 512, MAX_CORNERS = 4096 };

static const char touches[] = "without sharing its nodes; fuse", overlaps[] = "overlaps the";

// A box of cubes^dim cubes. In 2D only x and y count.
typedef struct {
  int cubes;
  double lower[3], widths[3];
} Piece;

// Turns about z and then, in 3D, about x; scales, and shifts by a multiple of the scale.
typedef struct {
  double angle, scale, shift;
} Placement;

typedef struct {
  PetscInt vertices, cells, cell_vertices[MAX_CORNERS];
  double coordinates[3 * MAX_VERTICES];
} Arrays;

static void Place(int dim, Placement placement, double x[3]) {
  for (int d = 0; d + 1 < dim; d++) {
    const double a = x[d], b = x[d + 1];

    x[d] = cos(placement.angle) * a - sin(placement.angle) * b;
    x[d + 1] = sin(placement.angle) * a + cos(placement.angle) * b;
  }
  for (int d = 0; d < dim; d++) x[d] = (x[d] + placement.shift) * placement.scale;
}

static void AddPiece(CurlewShape shape, Piece piece, Placement placement, Arrays *arrays) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const int dim = reference->dim;
  Mesh box;

  OK(CurlewMeshCreateBox(PETSC_COMM_SELF, NULL,
                         &(CurlewBox){.shape = shape, .cubes = {piece.cubes, piece.cubes, piece.cubes}}, &box));
  for (PetscInt c = 0; c < box->cells; c++, arrays->cells++) {
    for (int v = 0; v < reference->vertices; v++) {
      const PetscInt vertex = arrays->vertices + (PetscInt)box->vertex_ids[CellGetEntities(box->blocks, c)[v]];
      double x[3] = {0};

      GetVertex(box->blocks, c, v, x);
      for (int d = 0; d < 3; d++) x[d] = piece.lower[d] + piece.widths[d] * x[d];
      Place(dim, placement, x);
      memcpy(arrays->coordinates + vertex * dim, x, sizeof(double) * dim);
      arrays->cell_vertices[arrays->cells * reference->vertices + v] = vertex;
    }
  }
  arrays->vertices += PetscPowInt(piece.cubes + 1, dim);
  OK(CurlewMeshDestroy(&box));
}

// Puts the piece beside the unit box. It is to be refused with these words, or accepted if there are none.
static void AssertOutcome(Piece piece, const char words[]) {
  const Placement placements[] = {{0, 1, 0}, {0.7, 1e-9, 0}, {2, -1e6, 1e4}};

  for (CurlewShape shape = CURLEW_TRIANGLE; shape <= CURLEW_PRISM; shape++) {
    for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(placements); p++) {
      Arrays arrays = {0};
      Mesh mesh = NULL;

      AddPiece(shape, (Piece){4, {0, 0, 0}, {1, 1, 1}}, placements[p], &arrays);
      AddPiece(shape, piece, placements[p], &arrays);
      const PetscErrorCode code =
          REFUSED(CurlewMeshCreateFromCells(PETSC_COMM_SELF, NULL, shape, arrays.vertices, arrays.coordinates,
                                            arrays.cells, arrays.cell_vertices, &mesh));
      if (words ? code != PETSC_ERR_USER_INPUT || !strstr(refusal, words) : code != PETSC_SUCCESS)
        fail_msg("%s box at x = %.7g, placement %zu: '%s'", CurlewShapeGetCell(shape)->name, piece.lower[0], p,
                 code ? refusal : "accepted");
      OK(CurlewMeshDestroy(&mesh));
    }
  }
}

static void BoxesThatTouchAreRefused(PETSC_UNUSED void **state) {
  AssertOutcome((Piece){4, {1, 0, 0}, {1, 1, 1}}, touches);
  AssertOutcome((Piece){3, {1, 0, 0}, {1, 1, 1}}, touches);
  AssertOutcome((Piece){1, {1, 0.98, 0.97}, {1, 1, 1}}, touches);
  AssertOutcome((Piece){1, {1, 0.31, 0.4}, {1e-3, 1e-3, 1e-3}}, touches);
}

static void BoxesThatOverlapAreRefused(PETSC_UNUSED void **state) {
  AssertOutcome((Piece){4, {0, 0, 0}, {1, 1, 1}}, overlaps);
  AssertOutcome((Piece){4, {0.5, 0, 0}, {1, 1, 1}}, overlaps);
  AssertOutcome((Piece){3, {1 - 1e-6, 0, 0}, {1, 1, 1}}, overlaps);
  AssertOutcome((Piece){1, {0.99, 0.99, 0.99}, {1, 1, 1}}, overlaps);
  AssertOutcome((Piece){1, {-5, 0.41, 0.43}, {7, 0.01, 0.01}}, overlaps);  // a needle with no vertex inside
  AssertOutcome((Piece){1, {0.4, 0.4, 0.4}, {0.2, 0.2, 0.2}}, overlaps);   // clear of the cells on the boundary
  AssertOutcome((Piece){3, {-4, -4, -4}, {9, 9, 9}}, overlaps);
}

static void BoxesMayLieApartOrMeetAtAnEdge(PETSC_UNUSED void **state) {
  AssertOutcome((Piece){4, {1 + 1e-6, 0, 0}, {1, 1, 1}}, NULL);
  AssertOutcome((Piece){3, {1 + 1e-6, 0.1, 0.2}, {1e-6, 1, 1}}, NULL);
  AssertOutcome((Piece){3, {1, 1, 0}, {1, 1, 1}}, NULL);
}

static void FilesNameTheirRegions(PETSC_UNUSED void **state) {
  const struct {
    const char *path, *words;
  } cases[] = {{"meshes/disk_touching.msh", "in region 'ring' touches"},
               {"meshes/disk_touching2.msh", "in region 'disk' without sharing"},
               {"meshes/disk_merged.msh", touches},
               {"meshes/disk_half_slit.msh", "put both its faces in a physical group"},
               {"meshes/inclusion.msh", "in region 'matrix'; fuse the pieces before meshing, with BooleanFragments"}};
  Mesh mesh;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++)
    ASSERT_REFUSED(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, cases[i].path, &mesh), cases[i].words);
}

static void CurvedGapsAndNamedSlitsAreRead(PETSC_UNUSED void **state) {
  const char *const paths[] = {"meshes/disk_apart2.msh", "meshes/disk_slit.msh"};

  for (int i = 0; i < 2; i++) {
    Mesh mesh;

    OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, paths[i], &mesh));
    assert_int_equal(CountMembers(mesh, &mesh->boundary), i ? 10 + 14 + 10 : 16 + 16 + 10);
    OK(CurlewMeshDestroy(&mesh));
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(BoxesThatTouchAreRefused),       cmocka_unit_test(BoxesThatOverlapAreRefused),
      cmocka_unit_test(BoxesMayLieApartOrMeetAtAnEdge), cmocka_unit_test(FilesNameTheirRegions),
      cmocka_unit_test(CurvedGapsAndNamedSlitsAreRead),
  };

  return RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));
}
