// PETSc's HDF5 meshes, of which every rank reads a piece.
#include "mesh/sources/plex.h"

// What a rank must know of the whole mesh to list its piece alone.
typedef struct {
  DM dm;
  PetscInt dim;
  PetscReal lower[3], upper[3];
  PetscInt64 totals[CURLEW_NUM_SHAPES], ends[CURLEW_NUM_SHAPES];  // cells on all ranks, and up to this one
  IS vertices;                                                    // their numbers in the whole mesh
  IS groups[PLEX_GROUP_KINDS];                                    // the numbers that any rank has
} Outline;

static PetscErrorCode OutlineCreate(MPI_Comm comm, DM dm, Outline *outline) {
  PetscInt64 counts[CURLEW_NUM_SHAPES] = {0};
  DMLabel label;

  PetscFunctionBeginUser;
  *outline = (Outline){.dm = dm};
  PetscCall(DMGetDimension(dm, &outline->dim));
  PetscCall(DMGetBoundingBox(dm, outline->lower, outline->upper));
  PetscCall(DMPlexGetVertexNumbering(dm, &outline->vertices));
  PetscCall(PlexCountCells(dm, counts));
  PetscCallMPI(MPIU_Allreduce(counts, outline->totals, CURLEW_NUM_SHAPES, MPIU_INT64, MPI_SUM, comm));
  PetscCallMPI(MPI_Scan(counts, outline->ends, CURLEW_NUM_SHAPES, MPIU_INT64, MPI_SUM, comm));
  for (int height = 0; height < PLEX_GROUP_KINDS; height++) {
    PetscCall(DMGetLabel(dm, plex_group_labels[height], &label));
    PetscInt values = 0;
    if (label) PetscCall(DMLabelGetNumValues(label, &values));
    PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &values, 1, MPIU_INT, MPI_MAX, comm));
    if (values) PetscCall(DMLabelGetValueISGlobal(comm, label, PETSC_FALSE, &outline->groups[height]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListLabels(IS group_numbers, int dim, CellList *list) {
  const PetscInt *numbers;
  PetscInt count;
  int label;

  PetscFunctionBeginUser;
  if (!group_numbers) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(group_numbers, &count));
  PetscCall(ISGetIndices(group_numbers, &numbers));
  for (PetscInt i = 0; i < count; i++) PetscCall(CellListGetLabel(list, dim, (int)numbers[i], NULL, &label));
  PetscCall(ISRestoreIndices(group_numbers, &numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// DMPlex gives a vertex of another rank as -(number + 1).
static PetscErrorCode NumberInWholeMesh(const Outline *outline, CellList *list) {
  const PetscInt *numbers;
  PetscInt64 earlier_shapes = 0;

  PetscFunctionBeginUser;
  PetscCall(ISGetIndices(outline->vertices, &numbers));
  for (CellSet *set = list->sets; set < list->sets + list->num_sets; set++) {
    for (size_t v = 0; v < (size_t)set->cells * CurlewShapeGetCell(set->shape)->vertices; v++) {
      const PetscInt number = numbers[set->vertices[v]];
      set->vertices[v] = number < 0 ? -(number + 1) : number;
    }
    for (PetscInt c = 0; c < set->cells; c++) set->ids[c] = earlier_shapes + outline->ends[set->shape] - set->cells + c;
    earlier_shapes += outline->totals[set->shape];
  }
  PetscCall(ISRestoreIndices(outline->vertices, &numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListPiece(PETSC_UNUSED MPI_Comm comm, const void *context, CellList *list) {
  const Outline *outline = context;
  PetscInt64 total = 0;

  PetscFunctionBeginUser;
  if (outline->dim == 2) PetscCall(CheckPlanar(outline->lower, outline->upper));
  for (int height = 0; height < PLEX_GROUP_KINDS; height++)
    PetscCall(ListLabels(outline->groups[height], (int)outline->dim - height, list));
  PetscCall(CellListCopyPlex(outline->dm, outline->totals, list));
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) total += outline->totals[shape];
  if (CellListCount(list) > 0 || total == 0) PetscCall(CellListCheck(list, false));
  PetscCall(NumberInWholeMesh(outline, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateFromPieces(MPI_Comm comm, const char prefix[], const char path[], DM dm, Mesh *mesh) {
  Outline outline;

  PetscFunctionBeginUser;
  PetscCall(OutlineCreate(comm, dm, &outline));
  const Source source = {.list_cells = ListPiece, .context = &outline, .parallel = true, .name = path};
  const PetscErrorCode outcome = MeshCreateFromSource(comm, prefix, source, mesh);
  for (int height = 0; height < PLEX_GROUP_KINDS; height++) PetscCall(ISDestroy(&outline.groups[height]));
  PetscFunctionReturn(outcome);
}

PetscErrorCode MeshTryParallelHdf5(MPI_Comm comm, const char prefix[], const char path[], Mesh *mesh) {
  PetscBool hdf5, periodic;
  PetscMPIInt size;
  DM dm;

  PetscFunctionBeginUser;
  *mesh = NULL;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscStrendswith(path, ".h5", &hdf5));
  if (!PetscDefined(HDF5_HAVE_PARALLEL) || !hdf5 || size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode failed = PlexRead(comm, prefix, path, &dm);
  PetscCall(PetscPopErrorHandler());
  if (failed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlexIsPeriodic(dm, &periodic));
  const PetscErrorCode outcome = periodic ? PETSC_SUCCESS : CreateFromPieces(comm, prefix, path, dm, mesh);
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(outcome);
}
