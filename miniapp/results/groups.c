#include "miniapp/results/groups.h"

Label LabelOf(const Group *group) {
  Label label;
  (void)snprintf(label.text, sizeof label.text, "%d", group->number);
  if (group->name) (void)snprintf(label.text, sizeof label.text, "%s", group->name);
  return label;
}

json_t *GroupDescribe(const Group *group, const char key[], double value) {
  return json_pack("{si so* so*}", "number", group->number, "name", json_string(group->name), key ? key : "",
                   key ? JsonNumber(value) : NULL);
}

PetscErrorCode GroupCountMembers(Mesh mesh, const Group *group, PetscInt64 *members) {
  PetscFunctionBeginUser;
  *members = group->count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, members, 1, MPIU_INT64, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GroupCheckFacets(Mesh mesh, const char option[], const Group *surface) {
  PetscInt64 facets;

  PetscFunctionBeginUser;
  PetscCall(GroupCountMembers(mesh, surface, &facets));
  PetscCheck(facets > 0, mesh->comm, PETSC_ERR_USER_INPUT,
             "%s: the surface '%s' is empty; check its physical group in the mesh", option, LabelOf(surface).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}
