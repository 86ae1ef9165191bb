// The caller's own DMPlex, which is left as it is.
#include "mesh/sources/plex.h"

// A rank sees too little of a periodic mesh to tell apart the edges that have the same ends.
static PetscErrorCode CheckSupported(MPI_Comm comm, DM dm) {
  enum { PERIODIC, HANGING, PLACED, TRAITS };
  PetscBool plex, by_cell;
  const PetscReal *periods;
  PetscSection parents;
  PetscInt joins;
  Vec coordinates;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMPLEX, &plex));
  PetscCheck(plex, comm, PETSC_ERR_USER_INPUT, "The DM is not a DMPlex; convert it with DMConvert");
  PetscCall(DMGetPeriodicity(dm, NULL, NULL, &periods));
  PetscCall(DMGetCoordinatesLocalizedLocal(dm, &by_cell));
  PetscCall(DMPlexGetIsoperiodicFaceSF(dm, &joins, NULL));
  PetscCall(DMPlexGetTree(dm, &parents, NULL, NULL, NULL, NULL));
  PetscCall(DMGetCoordinatesLocal(dm, &coordinates));
  int any[TRAITS] = {
      [PERIODIC] = periods || by_cell || joins > 0, [HANGING] = parents != NULL, [PLACED] = coordinates != NULL};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, TRAITS, MPI_INT, MPI_MAX, comm));
  PetscCheck(any[PLACED], comm, PETSC_ERR_USER_INPUT, "The DMPlex has no coordinates; give it some");
  PetscCheck(!any[PERIODIC], comm, PETSC_ERR_USER_INPUT,
             "The DMPlex is periodic, or its cells have their own coordinates; read such a mesh from a file");
  PetscCheck(!any[HANGING], comm, PETSC_ERR_USER_INPUT,
             "The DMPlex has hanging nodes; give a conforming one, and refine it with CurlewMeshRefineMarked");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RecordPoints(const PlexOutline *outline, Mesh mesh) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells, &mesh->plex_points));
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    const PetscInt *points = outline->points[block->shape];

    for (PetscInt c = 0; c < block->cells; c++)
      mesh->plex_points[block->first_cell + c] = points[block->ids[c] - outline->first_ids[block->shape]];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The mesh's star forest holds on to the communicator, so the DM may go first.
PetscErrorCode CurlewMeshCreateFromPlex(DM dm, Mesh *mesh) {
  MPI_Comm comm = PetscObjectComm((PetscObject)dm);
  PlexOutline outline;
  const char *prefix;

  PetscFunctionBeginUser;
  PetscCall(CheckSupported(comm, dm));
  PetscCall(DMGetOptionsPrefix(dm, &prefix));
  PetscCall(PlexOutlineCreate(dm, &outline));
  outline.callers = true;
  PetscErrorCode outcome = MeshCreateFromOutline(comm, prefix, NULL, &outline, mesh);
  if (!outcome) outcome = RecordPoints(&outline, *mesh);
  PetscCall(PlexOutlineDestroy(&outline));
  PetscFunctionReturn(outcome);
}
