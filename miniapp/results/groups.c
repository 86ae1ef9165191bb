#include "miniapp/results/groups.h"

#include "miniapp/system/surface.h"

json_t *GroupDescribe(const Group *group, const char key[], double value) {
  return json_pack("{si so* so*}", "number", group->number, "name", json_string(group->name), key ? key : "",
                   key ? JsonNumber(value) : NULL);
}

PetscErrorCode GroupTouches(Space space, const Group *surface, const int ignored[], int piece, int *touches) {
  PetscFunctionBeginUser;
  *touches = 0;
  for (PetscInt f = 0; f < surface->count; f++) {
    const Facet facet = surface->facets[f];
    const CurlewEntity *side = &CurlewShapeGetCell(space->mesh->blocks[facet.block].shape)->entities[facet.entity];
    const int32_t *entities = CellGetEntities(&space->mesh->blocks[facet.block], facet.cell);
    if (ignored && ignored[entities[facet.entity]]) continue;
    for (int v = 0; v < CurlewShapeGetCell(side->shape)->vertices; v++) {
      const int32_t unknown = space->entity_starts[entities[side->vertices[v]]];
      *touches |= unknown >= space->dirichlet_starts[piece] && unknown < space->dirichlet_starts[piece + 1];
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, touches, 1, MPI_INT, MPI_MAX, space->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
