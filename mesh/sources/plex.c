// The formats that DMPlex reads, with straight cells and numbered groups.
#include "mesh/sources/plex.h"

#include <fcntl.h>
#include <unistd.h>

const char *const plex_group_labels[PLEX_GROUP_KINDS] = {"Cell Sets", "Face Sets"};

static const DMPolytopeType polytopes[] = {
    [CURLEW_TRIANGLE] = DM_POLYTOPE_TRIANGLE, [CURLEW_QUAD] = DM_POLYTOPE_QUADRILATERAL,
    [CURLEW_TET] = DM_POLYTOPE_TETRAHEDRON,   [CURLEW_HEX] = DM_POLYTOPE_HEXAHEDRON,
    [CURLEW_PRISM] = DM_POLYTOPE_TRI_PRISM,
};

// The vertices of a point, in the order of its closure.
static PetscErrorCode GetVertices(DM dm, PetscInt point, int *count, PetscInt64 ids[CURLEW_MAX_VERTICES]) {
  PetscInt first, end, size, *closure = NULL;

  PetscFunctionBeginUser;
  PetscCall(DMPlexGetDepthStratum(dm, 0, &first, &end));
  PetscCall(DMPlexGetTransitiveClosure(dm, point, PETSC_TRUE, &size, &closure));
  *count = 0;
  for (PetscInt i = 0; i < size && *count < CURLEW_MAX_VERTICES; i++) {
    if (closure[2 * i] >= first && closure[2 * i] < end) ids[(*count)++] = closure[2 * i] - first;
  }
  PetscCall(DMPlexRestoreTransitiveClosure(dm, point, PETSC_TRUE, &size, &closure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyCell(DM dm, PetscInt point, CellSet *set, size_t cell) {
  const int dim = CurlewShapeGetCell(set->shape)->dim;
  PetscInt order[CURLEW_MAX_VERTICES] = {0, 1, 2, 3, 4, 5, 6, 7}, space_dim, size;
  PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};
  PetscScalar *coordinates = NULL;
  const PetscScalar *array;
  PetscBool by_cell;
  int vertices;

  PetscFunctionBeginUser;
  PetscCall(GetVertices(dm, point, &vertices, ids));
  PetscCall(DMPlexInvertCell(polytopes[set->shape], order));
  PetscCall(DMGetCoordinateDim(dm, &space_dim));
  PetscCall(DMPlexGetCellCoordinates(dm, point, &by_cell, &size, &array, &coordinates));
  const bool straight = size == vertices * space_dim;
  for (int v = 0; v < vertices && straight; v++) {
    const PetscInt source = order[CyclicVertex(set->shape, v)];

    set->vertices[cell * vertices + v] = ids[source];
    PetscCall(PetscArraycpy(set->nodes + (cell * vertices + v) * dim, coordinates + source * space_dim, dim));
  }
  PetscCall(DMPlexRestoreCellCoordinates(dm, point, &by_cell, &size, &array, &coordinates));
  PetscCheck(straight, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Curved cells are read from Gmsh files only; convert the mesh");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Fills in the number in the list of each cell that is copied.
static PetscErrorCode CopyShape(DM dm, CurlewShape shape, PetscInt numbers[], CellList *list) {
  const PetscInt first = CellListCount(list);
  const PetscInt *points;
  PetscInt count;
  CellSet *set;
  IS stratum;

  PetscFunctionBeginUser;
  PetscCall(DMGetStratumSize(dm, "celltype", polytopes[shape], &count));
  PetscCall(CellListAddSet(list, shape, 1, count, &set));
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMGetStratumIS(dm, "celltype", polytopes[shape], &stratum));
  PetscCall(ISGetIndices(stratum, &points));
  for (PetscInt c = 0; c < count; c++) {
    PetscCall(CopyCell(dm, points[c], set, c));
    numbers[points[c]] = first + c;
  }
  PetscCall(ISRestoreIndices(stratum, &points));
  PetscCall(ISDestroy(&stratum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddFacet(DM dm, PetscInt point, const PetscInt numbers[], int label, CellList *list) {
  PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};
  const PetscInt *cells;
  PetscInt num_cells;
  int vertices;

  PetscFunctionBeginUser;
  PetscCall(GetVertices(dm, point, &vertices, ids));
  const EntityKey key = EntityKeyCreate(vertices, ids);
  PetscCall(DMPlexGetSupportSize(dm, point, &num_cells));
  PetscCall(DMPlexGetSupport(dm, point, &cells));
  for (PetscInt i = 0; i < num_cells; i++) {
    PetscInt cell = numbers[cells[i]];
    const CellSet *set = &list->sets[CellListLocate(list, &cell)];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);

    for (int side = reference->first[list->dim - 1]; side < reference->first[list->dim]; side++) {
      const EntityKey other = EntityKeyOfCell(set, cell, side);
      if (EntityKeyCompare(&key, &other) == 0)
        PetscCall(CellListAddMember(list, (Member){(int32_t)numbers[cells[i]], label, side, false}));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyGroup(DM dm, const char name[], int height, PetscInt value, const PetscInt numbers[],
                                CellList *list) {
  PetscInt first, end, count;
  const PetscInt *points;
  IS stratum;
  int label;

  PetscFunctionBeginUser;
  PetscCall(CellListGetLabel(list, list->dim - height, (int)value, NULL, &label));
  PetscCall(DMGetStratumSize(dm, name, value, &count));
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMPlexGetHeightStratum(dm, height, &first, &end));
  PetscCall(DMGetStratumIS(dm, name, value, &stratum));
  PetscCall(ISGetIndices(stratum, &points));
  for (PetscInt i = 0; i < count; i++) {
    if (points[i] < first || points[i] >= end) continue;
    if (height == 0)
      PetscCall(CellListAddMember(list, (Member){(int32_t)numbers[points[i]], label, WHOLE_CELL, false}));
    else
      PetscCall(AddFacet(dm, points[i], numbers, label, list));
  }
  PetscCall(ISRestoreIndices(stratum, &points));
  PetscCall(ISDestroy(&stratum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyGroups(DM dm, const char name[], int height, const PetscInt numbers[], CellList *list) {
  const PetscInt *values;
  PetscInt count;
  IS value_set;

  PetscFunctionBeginUser;
  PetscCall(DMGetLabelIdIS(dm, name, &value_set));
  if (!value_set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(value_set, &count));
  PetscCall(ISGetIndices(value_set, &values));
  for (PetscInt i = 0; i < count; i++) PetscCall(CopyGroup(dm, name, height, values[i], numbers, list));
  PetscCall(ISRestoreIndices(value_set, &values));
  PetscCall(ISDestroy(&value_set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyMesh(DM dm, const PetscInt64 totals[], PetscInt cells, PetscInt numbers[], CellList *list) {
  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < cells; c++) {
    DMPolytopeType type;
    bool known = false;

    PetscCall(DMPlexGetCellType(dm, c, &type));
    if (DMPolytopeTypeGetDim(type) < 2) PetscFunctionReturn(PETSC_SUCCESS);
    for (int shape = CURLEW_TRIANGLE; shape < CURLEW_NUM_SHAPES; shape++) known |= type == polytopes[shape];
    if (!known) PetscCall(RefuseShape(DMPolytopeTypes[type]));
  }
  for (int shape = CURLEW_TRIANGLE; shape < CURLEW_NUM_SHAPES; shape++) {
    if (totals[shape]) PetscCall(CopyShape(dm, shape, numbers, list));
  }
  for (int height = 0; height < PLEX_GROUP_KINDS && cells > 0; height++)
    PetscCall(CopyGroups(dm, plex_group_labels[height], height, numbers, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListCopyPlex(DM dm, const PetscInt64 totals[CURLEW_NUM_SHAPES], CellList *list) {
  PetscInt cells, *numbers;

  PetscFunctionBeginUser;
  PetscCall(DMPlexGetHeightStratum(dm, 0, NULL, &cells));
  PetscCall(PetscCalloc1(cells, &numbers));
  const PetscErrorCode outcome = CopyMesh(dm, totals, cells, numbers, list);
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(outcome);
}

PetscErrorCode PlexCountCells(DM dm, PetscInt64 counts[CURLEW_NUM_SHAPES]) {
  PetscInt dim, count;
  DMLabel types;

  PetscFunctionBeginUser;
  PetscCall(DMGetDimension(dm, &dim));
  PetscCall(DMPlexGetCellTypeLabel(dm, &types));
  for (int shape = CURLEW_TRIANGLE; shape < CURLEW_NUM_SHAPES; shape++) {
    PetscCall(DMLabelGetStratumSize(types, polytopes[shape], &count));
    counts[shape] = CurlewShapeGetCell(shape)->dim == dim ? count : 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlexIsPeriodic(DM dm, PetscBool *periodic) {
  PetscFunctionBeginUser;
  PetscCall(DMLocalizeCoordinates(dm));
  PetscCall(DMGetCoordinatesLocalized(dm, periodic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// HDF5 prints pages about a file that it cannot read, and PETSc has no switch for that.
static PetscErrorCode ReadQuietly(MPI_Comm comm, const char path[], const char name[], DM *dm) {
  const int errors = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);

  PetscFunctionBeginUser;
  PetscCheck(errors >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0, PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot divert stderr");
  const PetscErrorCode outcome = DMPlexCreateFromFile(comm, path, name, PETSC_TRUE, dm);
  PetscCheck(dup2(errors, STDERR_FILENO) >= 0 && !close(errors) && !close(nowhere), PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot restore stderr");
  PetscFunctionReturn(outcome);
}

// PETSc's reader of .dat files checks nothing, and takes a truncated one for whole. HDF5 files may hold several meshes.
PetscErrorCode PlexRead(MPI_Comm comm, const char prefix[], const char path[], DM *dm) {
  char name[PETSC_MAX_PATH_LEN] = "plex";
  PetscBool hdf5, unchecked;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, prefix, "-dm_plex_name", name, sizeof name, NULL));
  PetscCall(PetscStrendswith(path, ".h5", &hdf5));
  PetscCall(PetscStrendswith(path, ".dat", &unchecked));
  PetscCheck(!unchecked, comm, PETSC_ERR_USER_INPUT, "Meshes in .dat files are not read; convert it to Gmsh's .msh");
  PetscCheck(
      !(hdf5 ? ReadQuietly(comm, path, name, dm) : DMPlexCreateFromFile(comm, path, name, PETSC_TRUE, dm)), comm,
      PETSC_ERR_USER_INPUT,
      "The file is not a mesh that Gmsh wrote or this PETSc reads, or it is damaged; convert it to Gmsh's .msh%s",
      hdf5 ? ", or name the mesh within it by the option dm_plex_name" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyWhole(DM dm, CellList *list) {
  PetscReal lower[3] = {0}, upper[3] = {0};
  PetscInt64 counts[CURLEW_NUM_SHAPES] = {0};
  PetscBool periodic;
  PetscInt dim;

  PetscFunctionBeginUser;
  PetscCall(DMGetDimension(dm, &dim));
  PetscCall(DMGetBoundingBox(dm, lower, upper));
  if (dim == 2) PetscCall(CheckPlanar(lower, upper));
  PetscCall(PlexIsPeriodic(dm, &periodic));
  list->periodicity = periodic ? TRANSLATED : NOT_PERIODIC;
  PetscCall(PlexCountCells(dm, counts));
  PetscCall(CellListCopyPlex(dm, counts, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListReadWithPlex(const char path[], CellList *list) {
  DM dm = NULL;

  PetscFunctionBeginUser;
  PetscCall(PlexRead(PETSC_COMM_SELF, list->prefix, path, &dm));
  const PetscErrorCode outcome = CopyWhole(dm, list);
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(outcome);
}
