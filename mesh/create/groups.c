// The regions, surfaces and boundary of a new mesh.
#include "mesh/create/create.h"

// A member as one number that sorts by cell, with an image after the facet itself.
enum { IMAGES = 2, SLOTS = IMAGES * (CURLEW_MAX_ENTITIES + 1) };

static PetscInt64 EncodeMember(Member member) {
  return (PetscInt64)member.cell * SLOTS + IMAGES * (member.entity - WHOLE_CELL) + member.image;
}

static Facet DecodeFacet(const CellList *list, PetscInt64 code) {
  PetscInt cell = (PetscInt)(code / SLOTS);
  const int block = CellListLocate(list, &cell);

  return (Facet){(int32_t)cell, (int16_t)block, (int16_t)(code % SLOTS / IMAGES + WHOLE_CELL)};
}

// Lists each member once, in the order of the cells.
static PetscErrorCode FillGroup(const CellList *list, const GroupLabel *label, PetscCount count, PetscInt64 codes[],
                                Group *group) {
  PetscFunctionBeginUser;
  group->number = label->number;
  PetscCall(PetscStrallocpy(label->name, &group->name));
  PetscCall(PetscSortInt64(count, codes));
  if (label->dim == list->dim)
    PetscCall(PetscMalloc1(count, &group->cells));
  else
    PetscCall(PetscMalloc1(count, &group->facets));
  if (label->dim < list->dim) PetscCall(PetscMalloc1(count, &group->images));
  for (PetscCount i = 0; i < count; i++) {
    if (i > 0 && codes[i] / IMAGES == codes[i - 1] / IMAGES) continue;
    if (label->dim < list->dim) group->images[group->count] = codes[i] % IMAGES;
    if (label->dim == list->dim)
      group->cells[group->count++] = (int32_t)(codes[i] / SLOTS);
    else
      group->facets[group->count++] = DecodeFacet(list, codes[i]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareGroups(const void *a, const void *b) {
  const Group *left = a, *right = b;

  if (left->number == right->number && left->name && right->name) return strcmp(left->name, right->name);
  return (left->number > right->number) - (left->number < right->number);
}

static PetscErrorCode CreateLabelledGroups(Mesh mesh, const CellList *list) {
  PetscCount *ends;
  PetscInt64 *codes;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(list->num_labels + 1, &ends, list->num_members + 1, &codes));
  for (PetscCount m = 0; m < list->num_members; m++) ends[list->members[m].label + 1]++;
  for (int l = 0; l < list->num_labels; l++) ends[l + 1] += ends[l];
  for (PetscCount m = 0; m < list->num_members; m++) {
    codes[ends[list->members[m].label]++] = EncodeMember(list->members[m]);
  }
  PetscCall(PetscCalloc2(list->num_labels + 1, &mesh->regions, list->num_labels + 1, &mesh->surfaces));
  for (int l = 0; l < list->num_labels; l++) {
    const GroupLabel *label = &list->labels[l];
    const PetscCount start = l ? ends[l - 1] : 0;

    if (label->dim < list->dim - 1 || label->dim > list->dim) continue;
    Group *group =
        label->dim == list->dim ? &mesh->regions[mesh->num_regions++] : &mesh->surfaces[mesh->num_surfaces++];
    PetscCall(FillGroup(list, label, ends[l] - start, codes + start, group));
  }
  qsort(mesh->regions, mesh->num_regions, sizeof(Group), CompareGroups);
  qsort(mesh->surfaces, mesh->num_surfaces, sizeof(Group), CompareGroups);
  PetscCall(PetscFree2(ends, codes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshCreateGroups(Mesh mesh, const CellList *list, const Topology *topology) {
  Group *boundary = &mesh->boundary;
  PetscCount capacity = 0;

  PetscFunctionBeginUser;
  PetscCall(CreateLabelledGroups(mesh, list));
  for (FacetWalk walk = FacetWalkStart(list, topology); FacetWalkNext(&walk);) {
    if (topology->uses[walk.cell_entities[walk.side]] > 1) continue;
    PetscCall(GrowArray(boundary->count, sizeof(Facet), &capacity, &boundary->facets));
    boundary->facets[boundary->count++] =
        (Facet){.cell = (int32_t)walk.cell_in_set, .block = (int16_t)walk.set, .entity = (int16_t)walk.side};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
