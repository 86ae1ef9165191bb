// A space's life, and its size.
#include "mesh/space/internal.h"

// Sets entity_sizes for one component, and gives the nodes that this rank touches and those that it owns.
static PetscErrorCode CountNodes(Space space, PetscInt64 *touched, PetscInt64 *owned) {
  Mesh mesh = space->mesh;
  PetscInt leaves;
  const PetscInt *leaf_entities;
  PetscInt64 count = 0;

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CurlewReferenceCell *cell = CurlewShapeGetCell(mesh->blocks[b].shape);
    const int inside = cell->first[cell->dim];
    for (int e = 0; e < inside; e++)
      space->entity_sizes[cell->entities[e].shape] = CurlewElementGetUnknowns(space->elements[b], e, NULL)->size;
    count += (PetscInt64)mesh->blocks[b].cells * CurlewElementGetUnknowns(space->elements[b], inside, NULL)->size;
  }
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++)
    count += (PetscInt64)mesh->entity_counts[shape] * space->entity_sizes[shape];
  *touched = *owned = count;
  PetscCall(PetscSFGetGraph(mesh->owners, NULL, &leaves, &leaf_entities, NULL));
  for (PetscInt l = 0; l < leaves; l++)
    *owned -= space->entity_sizes[mesh->entity_shapes[leaf_entities ? leaf_entities[l] : l]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Sets the sizes, or refuses them on every rank.
static PetscErrorCode SetSizes(Space space) {
  MPI_Comm comm = space->mesh->comm;
  PetscInt64 touched = 0, owned = 0, largest, total;

  PetscFunctionBeginUser;
  PetscCall(CountNodes(space, &touched, &owned));
  PetscCallMPI(MPI_Allreduce(&touched, &largest, 1, MPIU_INT64, MPI_MAX, comm));
  PetscCallMPI(MPI_Allreduce(&owned, &total, 1, MPIU_INT64, MPI_SUM, comm));
  PetscCheck(total <= PETSC_INT_MAX / space->components, comm, PETSC_ERR_USER_INPUT,
             "The space would have %.3g unknowns, more than this PETSc can index: use a PETSc configured with "
             "--with-64-bit-indices, a lower degree or a coarser mesh.",
             (double)total * space->components);
  PetscCheck(
      largest <= INT32_MAX / space->components, comm, PETSC_ERR_USER_INPUT,
      "One rank would hold %.3g unknowns, and the limit is %d: use more ranks, a lower degree or a coarser mesh.",
      (double)largest * space->components, INT32_MAX);
  space->global_size = total * space->components;
  space->local_size = (PetscInt)(touched * space->components);
  for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) space->entity_sizes[shape] *= space->components;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(Space space, const Group *const dirichlet[]) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(space->num_dirichlet, &space->dirichlet));
  PetscCall(PetscArraycpy(space->dirichlet, dirichlet, space->num_dirichlet));
  PetscCall(PetscCalloc1(space->mesh->num_blocks, &space->elements));
  for (int b = 0; b < space->mesh->num_blocks; b++)
    PetscCall(CurlewElementCreate(space->mesh->blocks[b].shape, space->family, space->degree, &space->elements[b]));
  PetscCall(SetSizes(space));
  PetscCall(SpaceNumberUnknowns(space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewSpaceCreate(Mesh mesh, CurlewFamily family, int degree, int components, int num_dirichlet,
                                 const Group *const dirichlet[], Space *space) {
  PetscFunctionBeginUser;
  *space = NULL;
  PetscCheck(degree >= 1 && degree <= CURLEW_MAX_DEGREE, mesh->comm, PETSC_ERR_USER_INPUT,
             "There is no space of degree %d: choose a degree from 1 to %d.", degree, CURLEW_MAX_DEGREE);
  PetscCheck(components >= 1, mesh->comm, PETSC_ERR_ARG_OUTOFRANGE, "A space needs at least one component");
  PetscCall(PetscNew(space));
  **space = (struct CurlewSpace){
      .mesh = mesh, .family = family, .degree = degree, .components = components, .num_dirichlet = num_dirichlet};
  const PetscErrorCode error = SetUp(*space, dirichlet);
  if (error) PetscCall(CurlewSpaceDestroy(space));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewSpaceDestroy(Space *space) {
  PetscFunctionBeginUser;
  if (!*space) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; (*space)->elements && b < (*space)->mesh->num_blocks; b++)
    PetscCall(CurlewElementDestroy(&(*space)->elements[b]));
  PetscCall(PetscFree((*space)->elements));
  PetscCall(PetscFree((*space)->dirichlet));
  PetscCall(PetscFree3((*space)->entity_starts, (*space)->inside_starts, (*space)->dirichlet_starts));
  PetscCall(PetscFree((*space)->dirichlet_sights));
  PetscCall(PetscSFDestroy(&(*space)->halo));
  PetscCall(PetscFree(*space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

CurlewSpaceInfo CurlewSpaceGetInfo(Space space) {
  return (CurlewSpaceInfo){space->mesh,   space->family, space->degree,     space->components,  space->owned,
                           space->ghosts, space->fixed,  space->local_size, space->global_size, space->halo};
}
