// Mesh files, good and bad.
#include <unistd.h>

#include "support.h"

enum { TEXT_SIZE = 1 << 14 };

static char scratch[PETSC_MAX_PATH_LEN];

// Only rank 0 reads a mesh, so each rank may have its own copy.
static const char *WriteScratch(const char extension[], const char text[], size_t size) {
  char folder[PETSC_MAX_PATH_LEN];

  if (scratch[0]) assert_int_equal(remove(scratch), 0);
  OK(PetscGetTmp(PETSC_COMM_SELF, folder, sizeof folder));
  OK(PetscSNPrintf(scratch, sizeof scratch, "%s/curlew-XXXXXX%s", folder, extension));
  const int file = mkstemps(scratch, (int)strlen(extension));
  assert_int_equal(write(file, text, size), size);
  assert_int_equal(close(file), 0);
  return scratch;
}

static size_t Load(const char path[], char text[TEXT_SIZE]) {
  FILE *file = fopen(path, "rb");
  const size_t size = file ? fread(text, 1, TEXT_SIZE, file) : 0;

  assert_true(file && fclose(file) == 0 && size < TEXT_SIZE);
  return size;
}

static Mesh Read(const char path[]) {
  Mesh mesh;

  OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, path, &mesh));
  AssertValid(mesh);
  return mesh;
}

static void AssertRefused(const char path[], const char words[]) {
  Mesh mesh;

  ASSERT_REFUSED(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, path, &mesh), words);
}

static void AssertTextRefused(const char extension[], const char text[], const char words[]) {
  AssertRefused(WriteScratch(extension, text, strlen(text)), words);
}

static void MeshesHaveTheirEntities(PETSC_UNUSED void **state) {
  const struct {
    const char *path;
    PetscInt64 entities[4], boundary;
  } cases[] = {{"meshes/insert_tet.msh", {416, 2280, 3460, 1595}, 540},
               {"meshes/insert_hex.msh", {1439, 3864, 3522, 1096}, 468},
               {"meshes/lshape_tri.msh", {80, 205, 126}, 32},
               {"meshes/lshape_quad.msh", {411, 788, 378}, 64},
               {"meshes/periodic.msh", {27, 81, 81, 27}, 0},
               {"meshes/periodic_parts.msh", {27, 81, 81, 27}, 0},
               {"meshes/periodic_coarse.msh", {8, 24, 24, 8}, 0},
               {"meshes/twins.msh", {18, 48, 42, 12}, 20},
               {"meshes/sector.msh", {12, 24, 12}, 8},
               {"meshes/sector_v2.msh", {12, 24, 12}, 8}};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    Mesh mesh = Read(cases[i].path);

    for (int d = 0; d < 4; d++) assert_int_equal(CountEntities(mesh, d), cases[i].entities[d]);
    assert_int_equal(CountMembers(mesh, &mesh->boundary), cases[i].boundary);
    OK(CurlewMeshDestroy(&mesh));
  }
}

// The curved volumes are sums over Gmsh's own Jacobians.
static void CellsKeepTheirGeometry(PETSC_UNUSED void **state) {
  const struct {
    const char *path;
    PetscInt64 curved;
    double volume;
  } cases[] = {{"meshes/pipe_tet2.msh", 65, 2.3563413182648607},
               {"meshes/pipe_tet3.msh", 65, 2.356136308577872},
               {"meshes/pipe_hex2.msh", 12, 2.355828541230254},
               {"meshes/pipe_hex3.msh", 12, 2.3563576111264535},
               {"meshes/pipe_hex20.msh", 12, 2.3558285412302546},
               {"meshes/sector.msh", 10, 2.356078287527876},
               {"meshes/cube_tet6.msh", 0, 1},
               {"meshes/cube_hex5.msh", 0, 1},
               {"meshes/prisms6.msh", 0, 1},
               {"meshes/periodic.msh", 0, 1}};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    Mesh mesh = Read(cases[i].path);

    assert_int_equal(CountCurvedCells(mesh), cases[i].curved);
    AssertNear(Volume(mesh, NULL), cases[i].volume, 1e-12);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static const Group *FindSurface(Mesh mesh, const char name[], PetscInt64 facets) {
  const Group *surface;

  OK(CurlewMeshFindSurface(mesh, name, &surface));
  assert_int_equal(CountMembers(mesh, surface), facets);
  return surface;
}

static void AssertRegion(Mesh mesh, const char name[], PetscInt64 cells, double volume) {
  const Group *region;

  OK(CurlewMeshFindRegion(mesh, name, &region));
  assert_int_equal(CountMembers(mesh, region), cells);
  AssertNear(Volume(mesh, region), volume, 1e-10);
}

static void AssertHasGroups(const char path[]) {
  Mesh mesh = Read(path);
  const Group *group;

  assert_int_equal(mesh->global_cells, 16);
  assert_int_equal(CountMembers(mesh, &mesh->boundary), 40);
  AssertRegion(mesh, "left half", 8, 1);
  AssertRegion(mesh, "all: both halves", 16, 2);
  AssertRegion(mesh, "2", 16, 2);
  AssertRegion(mesh, "7", 8, 1);
  AssertRegion(mesh, "nothing", 0, 0);
  FindSurface(mesh, "ends", 8);
  AssertInPlane(mesh, FindSurface(mesh, "middle", 8), 0, 1);
  AssertInPlane(mesh, FindSurface(mesh, "3", 4), 0, 0);
  ASSERT_REFUSED(CurlewMeshFindSurface(mesh, "edge", &group),
                 "no surface 'edge'; its surfaces are: 'ends' (1), 'middle' (2), 3");
  ASSERT_REFUSED(CurlewMeshFindRegion(mesh, "7x", &group), "no region '7x'");
  OK(CurlewMeshDestroy(&mesh));
}

static void Version42ListsEmbeddedEntities(PETSC_UNUSED void **state) {
  const char *const paths[] = {"meshes/embedded_v42.msh", "meshes/embedded_v42_parts.msh"};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(paths); i++) {
    Mesh mesh = Read(paths[i]);

    AssertRegion(mesh, "air", mesh->global_cells, 1);
    AssertInPlane(mesh, FindSurface(mesh, "sheet", 8), 2, 0.5);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void EveryFormatGivesTheSameGroups(PETSC_UNUSED void **state) {
  const char *const paths[] = {"meshes/groups.msh",           "meshes/groups_v2.msh",
                               "meshes/groups_all.msh",       "meshes/groups_binary.msh",
                               "meshes/groups_v2_binary.msh", "meshes/groups_v2_parametric.msh",
                               "meshes/groups_v2_parts.msh",  "meshes/groups_v40_parts.msh"};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(paths); i++) AssertHasGroups(paths[i]);
  for (int i = 0; i < 4; i++) {
    char text[TEXT_SIZE], changed[2 * TEXT_SIZE];
    size_t length = 0;

    for (size_t k = 0, size = Load(paths[i % 2], text); k < size; k++) {  // to the line ends CR LF, and then CR
      if (text[k] == '\n') changed[length++] = '\r';
      if (text[k] != '\n' || i < 2) changed[length++] = text[k];
    }
    AssertHasGroups(WriteScratch(".msh", changed, length));
  }
}

// A copy of a text file with one change.
static const char *WriteChanged(const char path[], const char from[], const char to[]) {
  char text[TEXT_SIZE] = {0}, changed[2 * TEXT_SIZE];

  Load(path, text);
  const char *place = strstr(text, from);
  assert_non_null(place);
  OK(PetscSNPrintf(changed, sizeof changed, "%.*s%s%s", (int)(place - text), text, to, place + strlen(from)));
  return WriteScratch(".msh", changed, strlen(changed));
}

static void EditedFilesKeepTheirGroups(PETSC_UNUSED void **state) {
  AssertHasGroups(WriteChanged("meshes/groups.msh", "", "\xEF\xBB\xBF"));
  AssertHasGroups(WriteChanged("meshes/groups.msh", "$Nodes", "# a remark\n$Nodes"));
  AssertHasGroups(WriteChanged("meshes/groups_v2.msh", "3 1 \"left half\"", "1 \"left half\""));  // as in version 2.0
  AssertHasGroups(WriteChanged("meshes/groups_v2.msh", "$Elements", "$Nodes\n1\n1 0 0 0\n$EndNodes\n$Elements"));
}

static void FilesThatLackPartOfTheModelAreRefused(PETSC_UNUSED void **state) {
  AssertRefused("meshes/groups_split_1.msh", "only one partition");
  AssertRefused("meshes/groups_v2_split_1.msh", "only one partition");
  AssertRefused(WriteChanged("meshes/groups.msh", "\n3 2 5 8\n", "\n3 77 5 8\n"), "elements of volume 77, which");
  AssertRefused(WriteChanged("meshes/groups.msh", "\n2 5 3 4\n", "\n2 77 3 4\n"), "elements of surface 77, which");
  AssertRefused(WriteChanged("meshes/groups_v2.msh", "$Elements", "$Periodic\n1\n2 5 49\n0\n$EndPeriodic\n$Elements"),
                "a periodic side without its nodes");
}

// Gmsh no longer writes this format. In the text, i, l and d followed by a digit or a sign start an int, a long and a
// double, each of which a space ends.
static const char *WriteBinary(const char text[], size_t long_bytes) {
  char bytes[TEXT_SIZE], *end;
  size_t size = 0;

  while (*text) {
    if (!strchr("ild", text[0]) || !strchr("-0123456789", text[1])) {
      bytes[size++] = *text++;
      continue;
    }
    const double real = strtod(text + 1, &end);
    const int64_t wide = (int64_t)real;
    const int32_t narrow = (int32_t)real;
    const size_t length = *text == 'i' ? sizeof narrow : *text == 'l' ? long_bytes : sizeof real;

    memcpy(bytes + size, *text == 'd' ? (const void *)&real : length == 4 ? (const void *)&narrow : &wide, length);
    size += length;
    text = end + 1;
  }
  return WriteScratch(".msh", bytes, size);
}

// Two quads in two partitions, periodic along x.
static void BinaryVersion40HasLongsOfEitherSize(PETSC_UNUSED void **state) {
  const char *text =
      "$MeshFormat\n4 1 8\ni1 \n$EndMeshFormat\n"
      "$Entities\nl1 l1 l1 l0 i1 d0 d0 d0 d0 d0 d0 l0 i1 d0 d0 d0 d0 d1 d0 l0 l0 "
      "i1 d0 d0 d0 d2 d1 d0 l1 i7 l1 i1 \n$EndEntities\n"
      "$PartitionedEntities\ni2 i1 i4 i1 l0 l0 l2 l0 i2 i2 i1 i1 i1 d0 d0 d0 d1 d1 d0 l1 i7 l0 "
      "i3 i2 i1 i1 i2 d1 d0 d0 d2 d1 d0 l1 i7 l0 \n$EndPartitionedEntities\n"
      "$Nodes\nl2 l6 i1 i1 i1 l2 i1 d0 d0 d0 d0 i4 d0 d1 d0 d1 "
      "i2 i2 i0 l4 i2 d1 d0 d0 i3 d2 d0 d0 i5 d1 d1 d0 i6 d2 d1 d0 \n$EndNodes\n"
      "$Elements\nl3 l3 i2 i2 i3 l1 i1 i1 i2 i5 i4 i3 i2 i3 l1 i2 i2 i3 i6 i5 i4 i2 i3 l1 i2 i2 i3 i6 i5 "
      "\n$EndElements\n"
      "$Periodic\ni1 i1 i2 i1 l-1 d1 d0 d0 d2 d0 d1 d0 d0 d0 d0 d1 d0 d0 d0 d0 d1 l2 i3 i1 i6 i4 \n$EndPeriodic\n";

  for (size_t long_bytes = 4; long_bytes <= 8; long_bytes += 4) {
    Mesh mesh = Read(WriteBinary(text, long_bytes));

    AssertRegion(mesh, "7", 2, 2);
    assert_int_equal(CountMembers(mesh, &mesh->boundary), 4);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void GroupsFollowCellsIntoTheirBlocks(PETSC_UNUSED void **state) {
  Mesh mesh = Read("meshes/pipe_tet3.msh");
  const Group *inner = FindSurface(mesh, "inner", 12);

  for (const Facet *facet = inner->facets; facet < inner->facets + inner->count; facet++) {
    double x[3];

    assert_int_equal(mesh->blocks[facet->block].geometry_degree, 3);
    GetVertex(&mesh->blocks[facet->block], facet->cell,
              CurlewShapeGetCell(CURLEW_TET)->entities[facet->entity].vertices[0], x);
    AssertNear(hypot(x[0], x[1]), 1, 1e-12);
  }
  OK(CurlewMeshDestroy(&mesh));
}

// Gmsh puts the nodes of an arc at equal angles, so the hexes and the prisms have the same volume.
static void ShapesMayBeMixedAtAnyOrder(PETSC_UNUSED void **state) {
  const struct {
    const char *path;
    double error;
  } cases[] = {{"meshes/mixed1.msh", 0.04},
               {"meshes/mixed2.msh", 1e-4},
               {"meshes/mixed_incomplete.msh", 1e-4},
               {"meshes/mixed3.msh", 2e-5}};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    Mesh mesh = Read(cases[i].path);
    const double volume = Volume(mesh, &mesh->regions[1]);

    AssertNear(volume, 3 * PETSC_PI / 8, cases[i].error);
    AssertRegion(mesh, "prisms", 8, volume);
    AssertRegion(mesh, "hexes", 4, volume);
    AssertInPlane(mesh, FindSurface(mesh, "bottom", 12), 2, 0);
    FindSurface(mesh, "between", 4);
    assert_int_equal(CountEntities(mesh, 0) - CountEntities(mesh, 1) + CountEntities(mesh, 2), 1 + mesh->global_cells);
    OK(CurlewMeshDestroy(&mesh));
  }
}

static void GroupsEmptiedBySavingAllAreUnknown(PETSC_UNUSED void **state) {
  Mesh mesh = Read("meshes/sector_v2.msh");
  const Group *region;

  ASSERT_REFUSED(CurlewMeshFindRegion(mesh, "ring", &region), "its regions are: none");
  OK(CurlewMeshDestroy(&mesh));
}

static void PeriodsMayBeTwoCellsWide(PETSC_UNUSED void **state) {
  Mesh mesh = Read("meshes/twins.msh");
  const Group *patch = FindSurface(mesh, "patch", 2);

  for (PetscInt f = 0; f < patch->count; f++) assert_int_equal(mesh->blocks[patch->facets[f].block].shape, CURLEW_HEX);
  FindSurface(mesh, "seam", 8);
  OK(CurlewMeshDestroy(&mesh));
  mesh = Read("meshes/periodic_tet.msh");
  assert_true(mesh->twin_edges);
  assert_int_equal(CountMembers(mesh, &mesh->boundary), 0);
  assert_int_equal(CountEntities(mesh, 1), CountEntities(mesh, 0) + mesh->global_cells);  // Euler's formula on a torus
  OK(CurlewMeshDestroy(&mesh));
}

static void PeriodicMeshesThatCannotBeJoinedAreRefused(PETSC_UNUSED void **state) {
  AssertRefused("meshes/periodic_single.msh", "two cells or more");
  AssertRefused("meshes/sector_coarse.msh", "three cells or more between rotated sides");
  AssertRefused("meshes/wedge.msh", "touches its axis of rotation at (0, 0, 0)");
  AssertRefused("meshes/periodic_partial.msh", "only part of a periodic side");
  OK(PetscOptionsSetValue(NULL, "-mesh_periodic", "0"));
  Mesh mesh = Read("meshes/periodic_coarse.msh");
  OK(PetscOptionsClearValue(NULL, "-mesh_periodic"));
  assert_int_equal(CountMembers(mesh, &mesh->boundary), 24);
  OK(CurlewMeshDestroy(&mesh));
}

// A binary STL file: a header, the count of triangles, and each one's normal, vertices and two spare bytes.
static void OtherFormatsGoThroughPlex(PETSC_UNUSED void **state) {
  const struct {
    char header[80];
    int32_t triangles;
    float points[4][3];
    char spare[4];
  } file = {.triangles = 1, .points = {{0, 0, 1}, {0, 0, 0}, {2, 0, 0}, {0, 3, 0}}};
  Mesh mesh = Read(WriteScratch(".stl", (const char *)&file, sizeof file - 2));

  AssertNear(Volume(mesh, NULL), 3, 1e-14);
  OK(CurlewMeshDestroy(&mesh));
  AssertTextRefused(".dat", "3 1 8 8 0\n0 1 2 3 4 5 6 70\n", "not read");
}

// Node tags have gaps, and the lengths are micrometres.
static const char *WriteElements(int count, const char elements[]) {
  char text[1024];

  OK(PetscSNPrintf(
      text, sizeof text,
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Comments\nany words\n$EndComments\n$Nodes\n6\n10 0 0 0\n20 1e-6 0 0\n"
      "30 0 1e-6 0\n40 0 0 1e-6\n50 1e-6 1e-6 0\n60 nan 0 0\n$EndNodes\n$Elements\n%d\n%s\n$EndElements\n",
      count, elements));
  return WriteScratch(".msh", text, strlen(text));
}

static void TagsMayHaveGapsAndCellsBeTiny(PETSC_UNUSED void **state) {
  Mesh mesh = Read(WriteElements(1, "99 4 0 10 30 20 40"));

  AssertNear(Volume(mesh, NULL), 1e-18 / 6, 1e-32);
  OK(CurlewMeshDestroy(&mesh));
}

static void BadFilesAreRefused(PETSC_UNUSED void **state) {
  AssertRefused("meshes/absent.msh", "meshes/absent.msh: Cannot open");
  AssertRefused("meshes", "not a plain file");
  AssertRefused("meshes/pipe.geo", "not a mesh");
  AssertTextRefused(".msh", "", "empty");
  AssertTextRefused(".msh", "Dear reader,\n", "not a Gmsh mesh");
  AssertTextRefused(".msh", "$MeshFormat\n3 0 8\n$EndMeshFormat\n", "format 3.0, which is not supported");
  AssertTextRefused(".msh", "$NOD\n1\n1 0 0 0\n$ENDNOD\n", "format 1.0, which is not supported");
  AssertRefused(WriteElements(0, ""), "no cells");
  AssertRefused(WriteElements(1, "1 1 0 10 20"), "no cells");
  AssertRefused(WriteElements(1, "1 2 0 20 30 40"), "surface in 3D");
  AssertRefused(WriteElements(1, "1 7 0 10 20 50 30 40"), "pyramid");
  AssertTextRefused(
      ".msh",
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n7\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n5 1 0 1\n6 0 1 1\n"
      "7 0 -1 0\n$EndNodes\n$Elements\n2\n1 6 0 1 2 3 4 5 6\n2 4 0 1 2 4 7\n$EndElements\n",
      "half of a neighbour's quad");
  AssertRefused(WriteElements(2, "1 2 1 1 10 20 30\n2 2 1 2 10 20 50"), "in region 1 overlaps the tri");
  AssertRefused(WriteElements(1, "1 99 0"), "type 99");
  AssertRefused(WriteElements(1, "1 4 0 10 20 30 41"), "damaged in its $Elements");
  AssertRefused(WriteElements(1, "1 4 0 10 20 30 50"), "tet at (5e-07, 5e-07, 0) is flat");
  AssertRefused(WriteElements(1, "1 4 0 10 20 30 60"), "not a finite number");
  AssertRefused(WriteElements(2, "1 4 0 10 20 30 40\n2 2 1 8 20 30 50"), "surface 8 is not the side of any cell");
}

static void TruncatedFilesAreRefused(PETSC_UNUSED void **state) {
  const char *const paths[] = {"meshes/groups.msh", "meshes/groups_binary.msh", "meshes/groups_v2.msh",
                               "meshes/groups_v2_binary.msh", "meshes/groups_v2_parametric.msh"};
  int ranks;

  OK(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(paths); i++) {
    char text[TEXT_SIZE];
    const size_t size = Load(paths[i], text);

    for (size_t cut = 1; cut < size - 1; cut += ranks == 1 ? 1 : size / 10)
      AssertRefused(WriteScratch(".msh", text, cut), "truncated");
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(MeshesHaveTheirEntities),
      cmocka_unit_test(CellsKeepTheirGeometry),
      cmocka_unit_test(EveryFormatGivesTheSameGroups),
      cmocka_unit_test(Version42ListsEmbeddedEntities),
      cmocka_unit_test(EditedFilesKeepTheirGroups),
      cmocka_unit_test(FilesThatLackPartOfTheModelAreRefused),
      cmocka_unit_test(BinaryVersion40HasLongsOfEitherSize),
      cmocka_unit_test(GroupsFollowCellsIntoTheirBlocks),
      cmocka_unit_test(ShapesMayBeMixedAtAnyOrder),
      cmocka_unit_test(GroupsEmptiedBySavingAllAreUnknown),
      cmocka_unit_test(PeriodsMayBeTwoCellsWide),
      cmocka_unit_test(PeriodicMeshesThatCannotBeJoinedAreRefused),
      cmocka_unit_test(OtherFormatsGoThroughPlex),
      cmocka_unit_test(TagsMayHaveGapsAndCellsBeTiny),
      cmocka_unit_test(BadFilesAreRefused),
      cmocka_unit_test(TruncatedFilesAreRefused),
  };
  const int status = RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));

  return scratch[0] && remove(scratch) != 0 ? 1 : status;
}
