// Finds the regions and surfaces of a mesh.
#include "mesh/mesh.h"

static PetscErrorCode ListGroups(int count, const Group groups[], size_t size, char text[]) {
  PetscFunctionBeginUser;
  PetscCall(PetscStrncpy(text, count ? "" : "none", size));
  for (int g = 0; g < count; g++) {
    const char *comma = g ? ", " : "";
    char item[256];

    if (groups[g].number == UNNUMBERED)
      PetscCall(PetscSNPrintf(item, sizeof item, "%s'%s'", comma, groups[g].name));
    else if (groups[g].name)
      PetscCall(PetscSNPrintf(item, sizeof item, "%s'%s' (%d)", comma, groups[g].name, groups[g].number));
    else
      PetscCall(PetscSNPrintf(item, sizeof item, "%s%d", comma, groups[g].number));
    const bool fits = strlen(text) + strlen(item) + sizeof ", ..." < size;
    PetscCall(PetscStrlcat(text, fits ? item : ", ...", size));
    if (!fits) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A name wins over a number that is written the same.
static PetscErrorCode FindGroup(MPI_Comm comm, const char kind[], int count, const Group groups[], const char name[],
                                const Group **found) {
  char *end, known[1024];
  const long number = strtol(name, &end, 10);

  PetscFunctionBeginUser;
  *found = NULL;
  for (int g = 0; g < count; g++) {
    if (!groups[g].name || strcmp(groups[g].name, name) != 0) continue;
    PetscCheck(!*found, comm, PETSC_ERR_USER_INPUT, "The %ss %d and %d are both named '%s'; give the number instead",
               kind, (*found)->number, groups[g].number, name);
    *found = &groups[g];
  }
  for (int g = 0; g < count && !*found && *name && !*end; g++) {
    if (groups[g].number == number) *found = &groups[g];
  }
  if (*found) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ListGroups(count, groups, sizeof known, known));
  SETERRQ(comm, PETSC_ERR_USER_INPUT, "The mesh has no %s '%s'; its %ss are: %s", kind, name, kind, known);
}

PetscErrorCode CurlewMeshFindRegion(Mesh mesh, const char name[], CurlewGroup *region) {
  return FindGroup(mesh->comm, "region", mesh->num_regions, mesh->regions, name, region);
}

PetscErrorCode CurlewMeshFindSurface(Mesh mesh, const char name[], CurlewGroup *surface) {
  return FindGroup(mesh->comm, "surface", mesh->num_surfaces, mesh->surfaces, name, surface);
}

CurlewGroup CurlewMeshGetBoundary(Mesh mesh) {
  return &mesh->boundary;
}

PetscErrorCode CurlewRegionGetCells(CurlewGroup region, PetscInt *count, const int32_t **cells) {
  PetscFunctionBeginUser;
  PetscCheck(!region->facets, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "This group is a surface, and only a region has cells");
  *count = region->count;
  *cells = region->cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}
