// PETSc's HDF5 meshes, in the old format that rank 0 holds and in those that are read in pieces.
#include <petscdmplex.h>

#include "mesh/sources/source.h"
#include "support.h"

// Marks the cells of x < 1 as region 7 and the others as 3, and the faces in the plane x = 1 as surface 9.
static void Mark(DM dm) {
  for (int height = 0; height < 2; height++) {
    PetscInt first, end;

    OK(DMCreateLabel(dm, height ? "Face Sets" : "Cell Sets"));
    OK(DMPlexGetHeightStratum(dm, height, &first, &end));
    for (PetscInt point = first; point < end; point++) {
      PetscReal center[3];

      OK(DMPlexComputeCellGeometryFVM(dm, point, NULL, center, NULL));
      if (height == 0) OK(DMSetLabelValue(dm, "Cell Sets", point, center[0] < 1 ? 7 : 3));
      if (height == 1 && fabs(center[0] - 1) < 1e-9) OK(DMSetLabelValue(dm, "Face Sets", point, 9));
    }
  }
}

// Cubes of side 1, two along x.
static void Write(const char path[], const char version[], const char name[], PetscInt across) {
  PetscViewer viewer;
  DM dm;

  OK(PetscOptionsSetValue(NULL, "-dm_plex_view_hdf5_storage_version", version));
  OK(DMPlexCreateBoxMesh(PETSC_COMM_SELF, 3, PETSC_FALSE, (PetscInt[]){2, across, across}, NULL,
                         (PetscReal[]){2, (PetscReal)across, (PetscReal)across}, NULL, PETSC_TRUE, 0, PETSC_TRUE, &dm));
  OK(PetscObjectSetName((PetscObject)dm, name));
  Mark(dm);
  OK(PetscViewerCreate(PETSC_COMM_SELF, &viewer));
  OK(PetscViewerSetType(viewer, PETSCVIEWERHDF5));
  OK(PetscViewerFileSetMode(viewer, FILE_MODE_WRITE));
  OK(PetscViewerFileSetName(viewer, path));
  OK(PetscViewerPushFormat(viewer, PETSC_VIEWER_HDF5_PETSC));
  OK(DMView(dm, viewer));
  OK(PetscViewerPopFormat(viewer));
  OK(PetscViewerDestroy(&viewer));
  OK(DMDestroy(&dm));
}

// Only the parallel reader counts if there is one, since the other would hide its failure.
static Mesh WriteAndRead(const char version[], const char name[], PetscInt across) {
  char path[PETSC_MAX_PATH_LEN] = "", folder[] = "/tmp/curlew-XXXXXX";
  PetscMPIInt rank, size;
  Mesh mesh;

  OK(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  OK(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  if (rank == 0) {
    OK(PetscMkdtemp(folder));
    OK(PetscSNPrintf(path, sizeof path, "%s/box.h5", folder));
    Write(path, version, name, across);
  }
  OK(MPI_Bcast(path, sizeof path, MPI_CHAR, 0, PETSC_COMM_WORLD));
  OK(PetscOptionsSetValue(NULL, "-own_dm_plex_name", name));
  const bool parallel = size > 1 && PetscDefined(HDF5_HAVE_PARALLEL);
  OK((parallel ? MeshTryParallelHdf5 : CurlewMeshCreateFromFile)(PETSC_COMM_WORLD, "own_", path, &mesh));
  assert_non_null(mesh);
  if (rank == 0) OK(PetscRMTree(folder));
  return mesh;
}

static void AssertReadBack(const char version[], const char name[], PetscInt n) {
  Mesh mesh = WriteAndRead(version, name, n);
  const Group *group;

  AssertValid(mesh);
  assert_int_equal(mesh->global_cells, 2 * n * n);
  assert_int_equal(CountEntities(mesh, 0), 3 * (n + 1) * (n + 1));
  assert_int_equal(CountMembers(mesh, &mesh->boundary), 2 * n * n + 8 * n);
  assert_int_equal(mesh->num_regions, 2);
  OK(CurlewMeshFindRegion(mesh, "7", &group));
  AssertNear(Volume(mesh, group), (double)(n * n), 1e-13);
  OK(CurlewMeshFindSurface(mesh, "9", &group));
  assert_int_equal(CountMembers(mesh, group), 2 * n * n);
  AssertInPlane(mesh, group, 0, 1);
  OK(CurlewMeshDestroy(&mesh));
}

static void TheOldFormatIsRead(PETSC_UNUSED void **state) {
  AssertReadBack("1.0.0", "plex", 2);
}

static void TheParallelFormatKeepsCellsAndGroups(PETSC_UNUSED void **state) {
  AssertReadBack("3.1.0", "box", 3);
}

static void RanksMayGetNoCell(PETSC_UNUSED void **state) {
  AssertReadBack("3.1.0", "box", 1);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(TheOldFormatIsRead),
      cmocka_unit_test(TheParallelFormatKeepsCellsAndGroups),
      cmocka_unit_test(RanksMayGetNoCell),
  };

  if (!PetscDefined(HAVE_HDF5)) return puts("Skipped: PETSc was built without HDF5") < 0 ? 1 : 77;
  return RunTests(argc, argv, tests, PETSC_STATIC_ARRAY_LENGTH(tests));
}
