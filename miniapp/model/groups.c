#include "miniapp/model/groups.h"

#include <math.h>

#include "operators/runtime/threads.h"

Label LabelOf(const Group *group) {
  Label label;
  (void)snprintf(label.text, sizeof label.text, "%d", group->number);
  if (group->name) (void)snprintf(label.text, sizeof label.text, "%s", group->name);
  return label;
}

PetscErrorCode GroupCountMembers(Mesh mesh, const Group *group, PetscInt64 *members) {
  PetscFunctionBeginUser;
  *members = group->count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, members, 1, MPIU_INT64, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RegionSum(Mesh mesh, const Group *region, const double values[], double least, double *sum) {
  enum { PARTS = 64 };  // whatever the threads
  const PetscCount count = region ? region->count : mesh->cells;
  const int parts = count < PARALLEL_GRAIN ? 1 : PARTS;
  double sums[PARTS];

  PetscFunctionBeginUser;
  PARALLEL_TASKS(part, parts) {
    double own = 0;
    FOR_PART(i, part, parts, count) {
      const double value = values[region ? region->cells[i] : i];
      own += value < least ? 0 : value;
    }
    sums[part] = own;
  }
  *sum = 0;
  for (int part = 0; part < parts; part++) *sum += sums[part];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Regions may nest, so it names those that have the largest share of their cells flagged.
PetscErrorCode RegionsLocate(Mesh mesh, const bool flagged[], Label *place) {
  enum { FLAGGED, ALL };
  double best = 0;
  int any = 0;

  PetscFunctionBeginUser;
  PARALLEL_FOR(c, mesh->cells, reduction(| : any)) any |= flagged[c];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, mesh->comm));
  *place = (Label){""};
  if (!any) PetscFunctionReturn(PETSC_SUCCESS);
  *place = mesh->num_regions ? (Label){"the cells in no region"} : (Label){"the mesh"};
  for (const Group *region = mesh->regions; region < mesh->regions + mesh->num_regions; region++) {
    double cells[] = {[FLAGGED] = 0, [ALL] = (double)region->count};
    for (PetscInt i = 0; i < region->count; i++) cells[FLAGGED] += flagged[region->cells[i]];
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, cells, 2, MPI_DOUBLE, MPI_SUM, mesh->comm));
    const double share = cells[FLAGGED] / fmax(cells[ALL], 1);
    if (share == 0 || share < best) continue;
    const Label label = LabelOf(region);
    const size_t used = share > best ? 0 : strlen(place->text);
    const char *before = used ? ", " : share < 1 ? "cells of region " : "region ";
    if (used && used + strlen(label.text) + sizeof ", '', ..." > sizeof place->text) {
      PetscCall(PetscStrlcat(place->text, ", ...", sizeof place->text));
      break;
    }
    PetscCall(PetscSNPrintf(place->text + used, sizeof place->text - used, "%s'%s'", before, label.text));
    best = share;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
