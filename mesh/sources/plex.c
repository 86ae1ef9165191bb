// The straight cells of a DMPlex, and its labels as groups.
#include "mesh/sources/plex.h"

static const DMPolytopeType polytopes[] = {
    [CURLEW_TRIANGLE] = DM_POLYTOPE_TRIANGLE, [CURLEW_QUAD] = DM_POLYTOPE_QUADRILATERAL,
    [CURLEW_TET] = DM_POLYTOPE_TETRAHEDRON,   [CURLEW_HEX] = DM_POLYTOPE_HEXAHEDRON,
    [CURLEW_PRISM] = DM_POLYTOPE_TRI_PRISM,
};

// CURLEW_POINT stands for any shape that the mesh cannot have.
static CurlewShape ShapeOfType(const PlexOutline *outline, DMPolytopeType type) {
  for (int shape = CURLEW_TRIANGLE; shape < CURLEW_NUM_SHAPES; shape++) {
    if (type == polytopes[shape] && DMPolytopeTypeGetDim(type) == outline->dim) return shape;
  }
  return CURLEW_POINT;
}

// The cells of an overlap are leaves of the DM's star forest.
static PetscErrorCode FindOwnCells(PlexOutline *outline) {
  PetscInt first, end, num_leaves, listed = 0;
  const PetscInt *leaves;
  PetscSF owners;

  PetscFunctionBeginUser;
  PetscCall(DMPlexGetHeightStratum(outline->dm, 0, &first, &end));
  PetscCall(PetscCalloc1(end, &outline->places));
  PetscCall(DMGetPointSF(outline->dm, &owners));
  PetscCall(PetscSFGetGraph(owners, NULL, &num_leaves, &leaves, NULL));
  for (PetscInt l = 0; l < num_leaves; l++) {
    const PetscInt point = leaves ? leaves[l] : l;
    if (point < end) outline->places[point] = -1;
  }
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) {
    PetscCount capacity = 0;
    DMPolytopeType type;

    for (PetscInt point = first; point < end; point++) {
      PetscCall(DMPlexGetCellType(outline->dm, point, &type));
      if (outline->places[point] < 0 || (int)ShapeOfType(outline, type) != shape) continue;
      PetscCall(GrowArray(outline->counts[shape], sizeof(PetscInt), &capacity, &outline->points[shape]));
      outline->points[shape][outline->counts[shape]++] = point;
      outline->places[point] = listed++;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Cells are numbered by shape and then by rank.
PetscErrorCode PlexOutlineCreate(DM dm, PlexOutline *outline) {
  MPI_Comm comm = PetscObjectComm((PetscObject)dm);
  PetscInt64 ends[CURLEW_NUM_SHAPES], earlier_shapes = 0;

  PetscFunctionBeginUser;
  *outline = (PlexOutline){.dm = dm};
  PetscCall(DMGetDimension(dm, &outline->dim));
  PetscCall(DMGetCoordinatesLocalSetUp(dm));
  PetscCall(DMGetBoundingBox(dm, outline->lower, outline->upper));
  PetscCall(DMPlexGetVertexNumbering(dm, &outline->vertices));
  PetscCall(FindOwnCells(outline));
  PetscCallMPI(MPIU_Allreduce(outline->counts, outline->totals, CURLEW_NUM_SHAPES, MPIU_INT64, MPI_SUM, comm));
  PetscCallMPI(MPI_Scan(outline->counts, ends, CURLEW_NUM_SHAPES, MPIU_INT64, MPI_SUM, comm));
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; earlier_shapes += outline->totals[shape++])
    outline->first_ids[shape] = earlier_shapes + ends[shape] - outline->counts[shape];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlexOutlineDestroy(PlexOutline *outline) {
  PetscFunctionBeginUser;
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) PetscCall(PetscFree(outline->points[shape]));
  PetscCall(PetscFree(outline->places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The ids of the vertices of a point, in the order of its closure.
static PetscErrorCode GetVertices(const PlexOutline *outline, PetscInt point, int *count,
                                  PetscInt64 ids[CURLEW_MAX_VERTICES]) {
  PetscInt first, end, size, *closure = NULL;
  const PetscInt *numbers;

  PetscFunctionBeginUser;
  PetscCall(DMPlexGetDepthStratum(outline->dm, 0, &first, &end));
  PetscCall(DMPlexGetTransitiveClosure(outline->dm, point, PETSC_TRUE, &size, &closure));
  PetscCall(ISGetIndices(outline->vertices, &numbers));
  *count = 0;
  for (PetscInt i = 0; i < size && *count < CURLEW_MAX_VERTICES; i++) {
    if (closure[2 * i] < first || closure[2 * i] >= end) continue;
    const PetscInt number = numbers[closure[2 * i] - first];
    ids[(*count)++] = number < 0 ? -(number + 1) : number;  // the first if another rank owns it
  }
  PetscCall(ISRestoreIndices(outline->vertices, &numbers));
  PetscCall(DMPlexRestoreTransitiveClosure(outline->dm, point, PETSC_TRUE, &size, &closure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyCell(const PlexOutline *outline, CellSet *set, size_t cell) {
  DM dm = outline->dm;
  const PetscInt point = outline->points[set->shape][cell];
  const int dim = CurlewShapeGetCell(set->shape)->dim;
  PetscInt order[CURLEW_MAX_VERTICES] = {0, 1, 2, 3, 4, 5, 6, 7}, space_dim, size;
  PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};
  PetscScalar *coordinates = NULL;
  const PetscScalar *array;
  PetscBool by_cell;
  int vertices;

  PetscFunctionBeginUser;
  PetscCall(GetVertices(outline, point, &vertices, ids));
  set->ids[cell] = outline->first_ids[set->shape] + (PetscInt64)cell;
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

static PetscErrorCode AddFacet(const PlexOutline *outline, PetscInt point, int label, CellList *list) {
  PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};
  const PetscInt *cells;
  PetscInt num_cells;
  int vertices;

  PetscFunctionBeginUser;
  PetscCall(GetVertices(outline, point, &vertices, ids));
  const EntityKey key = EntityKeyCreate(vertices, ids);
  PetscCall(DMPlexGetSupportSize(outline->dm, point, &num_cells));
  PetscCall(DMPlexGetSupport(outline->dm, point, &cells));
  for (PetscInt i = 0; i < num_cells; i++) {
    PetscInt cell = outline->places[cells[i]];
    if (cell < 0) continue;
    const CellSet *set = &list->sets[CellListLocate(list, &cell)];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);

    for (int side = reference->first[list->dim - 1]; side < reference->first[list->dim]; side++) {
      const EntityKey other = EntityKeyOfCell(set, cell, side);
      if (EntityKeyCompare(&key, &other) == 0)
        PetscCall(CellListAddMember(list, (Member){(int32_t)outline->places[cells[i]], label, side, false}));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Adds the points of a stratum that have the group's dimension. A group with a name exists only if there are some.
static PetscErrorCode CopyStratum(const PlexOutline *outline, IS stratum, GroupLabel group, CellList *list) {
  const PetscInt *points;
  PetscInt count;
  int label = -1;

  PetscFunctionBeginUser;
  if (!group.name) PetscCall(CellListGetLabel(list, group.dim, group.number, NULL, &label));
  if (!stratum) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(stratum, &count));
  PetscCall(ISGetIndices(stratum, &points));
  for (PetscInt i = 0; i < count; i++) {
    DMPolytopeType type;

    PetscCall(DMPlexGetCellType(outline->dm, points[i], &type));
    if (DMPolytopeTypeGetDim(type) != group.dim) continue;
    if (label < 0) PetscCall(CellListGetLabel(list, group.dim, group.number, group.name, &label));
    if (group.dim < list->dim)
      PetscCall(AddFacet(outline, points[i], label, list));
    else if (outline->places[points[i]] >= 0)
      PetscCall(CellListAddMember(list, (Member){(int32_t)outline->places[points[i]], label, WHOLE_CELL, false}));
  }
  PetscCall(ISRestoreIndices(stratum, &points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Makes one group of this dimension if it has a name, and else one for each value.
static PetscErrorCode CopyLabel(const PlexOutline *outline, DMLabel label, int dim, const char name[], CellList *list) {
  const PetscInt *values;
  PetscInt count;
  IS value_set, stratum;

  PetscFunctionBeginUser;
  PetscCall(DMLabelGetValueIS(label, &value_set));
  PetscCall(ISGetLocalSize(value_set, &count));
  PetscCall(ISGetIndices(value_set, &values));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(DMLabelGetStratumIS(label, values[i], &stratum));
    PetscCall(CopyStratum(outline, stratum, (GroupLabel){dim, name ? UNNUMBERED : (int)values[i], (char *)name}, list));
    PetscCall(ISDestroy(&stratum));
  }
  PetscCall(ISRestoreIndices(value_set, &values));
  PetscCall(ISDestroy(&value_set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyLabels(const PlexOutline *outline, CellList *list) {
  PetscInt count;

  PetscFunctionBeginUser;
  PetscCall(DMGetNumLabels(outline->dm, &count));
  for (PetscInt l = 0; l < count; l++) {
    const char *name;
    DMLabel label;

    PetscCall(DMGetLabelByNum(outline->dm, l, &label));
    PetscCall(DMGetLabelName(outline->dm, l, &name));
    if (!strcmp(name, "Cell Sets")) {
      PetscCall(CopyLabel(outline, label, list->dim, NULL, list));
    } else if (!strcmp(name, "Face Sets")) {
      PetscCall(CopyLabel(outline, label, list->dim - 1, NULL, list));
    } else if (outline->callers && strcmp(name, "depth") != 0 && strcmp(name, "celltype") != 0) {
      for (int dim = list->dim - 1; dim <= list->dim; dim++) PetscCall(CopyLabel(outline, label, dim, name, list));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlexListCells(const PlexOutline *outline, CellList *list) {
  DMPolytopeType type;
  CellSet *set;

  PetscFunctionBeginUser;
  if (outline->dim < 2) PetscFunctionReturn(PETSC_SUCCESS);
  if (outline->dim == 2) PetscCall(CheckPlanar(outline->lower, outline->upper));
  if (outline->counts[CURLEW_POINT]) {
    PetscCall(DMPlexGetCellType(outline->dm, outline->points[CURLEW_POINT][0], &type));
    PetscCall(RefuseShape(DMPolytopeTypes[type]));
  }
  for (int shape = CURLEW_TRIANGLE; shape < CURLEW_NUM_SHAPES; shape++) {
    if (!outline->totals[shape]) continue;
    PetscCall(CellListAddSet(list, shape, 1, (PetscInt)outline->counts[shape], &set));
    for (PetscInt c = 0; c < set->cells; c++) PetscCall(CopyCell(outline, set, c));
  }
  if (list->num_sets) PetscCall(CopyLabels(outline, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A list without sets is that of a mesh without cells, which the check refuses.
static PetscErrorCode ListPiece(PETSC_UNUSED MPI_Comm comm, const void *context, CellList *list) {
  const PlexOutline *outline = context;

  PetscFunctionBeginUser;
  list->partitioned = outline->callers;
  PetscCall(PlexListCells(outline, list));
  if (CellListCount(list) > 0 || !list->num_sets) PetscCall(CellListCheck(list, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshCreateFromOutline(MPI_Comm comm, const char prefix[], const char name[], const PlexOutline *outline,
                                     Mesh *mesh) {
  const Source source = {.list_cells = ListPiece, .context = outline, .parallel = true, .name = name};
  return MeshCreateFromSource(comm, prefix, source, mesh);
}
