#include "solvers/singular/curl_free.h"

// Vertices less edges plus faces less cells, of a mesh without hanging nodes.
static PetscErrorCode FindEulerCharacteristic(Mesh mesh, PetscInt64 *characteristic) {
  const PetscInt *ghosts;
  PetscInt num_ghosts;
  int signs[CURLEW_NUM_SHAPES];

  PetscFunctionBeginUser;
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) signs[shape] = CurlewShapeGetCell(shape)->dim % 2 ? -1 : 1;
  *characteristic = mesh->dim % 2 ? -mesh->cells : mesh->cells;
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++)
    *characteristic += (PetscInt64)signs[shape] * mesh->entity_counts[shape];
  PetscCall(PetscSFGetGraph(mesh->owners, NULL, &num_ghosts, &ghosts, NULL));
  for (PetscInt g = 0; g < num_ghosts; g++) *characteristic -= signs[mesh->entity_shapes[ghosts ? ghosts[g] : g]];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, characteristic, 1, MPIU_INT64, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The first Betti number: how many holes a loop can go round. Refinement does not change it.
static PetscErrorCode CountLoops(const Components *pieces, PetscInt64 *loops) {
  Mesh mesh = pieces->mesh;
  int pieces_and_cavities = pieces->count;

  PetscFunctionBeginUser;
  while (mesh->coarser) mesh = mesh->coarser;
  if (mesh->dim == 3) PetscCall(SurfaceCountComponents(mesh, &mesh->boundary, &pieces_and_cavities));
  PetscCall(FindEulerCharacteristic(mesh, loops));
  *loops = pieces_and_cavities - *loops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CoversBoundary(Mesh mesh, const Group *surface, int *covers) {
  bool *marked;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->entities + 1, &marked));
  for (PetscInt f = 0; f < surface->count; f++) marked[FacetGetEntity(mesh, surface->facets[f])] = true;
  *covers = true;
  for (PetscInt f = 0; f < mesh->boundary.count; f++) *covers &= marked[FacetGetEntity(mesh, mesh->boundary.facets[f])];
  PetscCall(PetscFree(marked));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, covers, 1, MPI_INT, MPI_MIN, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A field may circle a period, or a hole whose wall is not Dirichlet, or run between two separate Dirichlet surfaces.
PetscErrorCode RuleOutHarmonicFields(const Components *pieces, Space space, bool *none) {
  Mesh mesh = pieces->mesh;
  Group walls = {.count = 0};
  PetscInt64 loops = 0;
  int separate_walls, covers;

  PetscFunctionBeginUser;
  for (int i = 0; i < space->num_dirichlet; i++) {
    const Group *wall = space->dirichlet[i];
    PetscCall(PetscRealloc((walls.count + wall->count + 1) * sizeof(Facet), &walls.facets));
    PetscCall(PetscArraycpy(&walls.facets[walls.count], wall->facets, wall->count));
    walls.count += wall->count;
  }
  PetscCall(SurfaceCountComponents(mesh, &walls, &separate_walls));
  PetscCall(CoversBoundary(mesh, &walls, &covers));
  PetscCall(PetscFree(walls.facets));
  if (!covers) PetscCall(CountLoops(pieces, &loops));
  *none = mesh->periodicity == NOT_PERIODIC && separate_walls <= (covers ? pieces->count : 1) && loops == 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
