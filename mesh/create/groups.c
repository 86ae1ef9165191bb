// The regions, surfaces and boundary of a new mesh.
#include "mesh/create/create.h"
#include "mesh/sort.h"

// A member as one number that sorts by label and cell, with an image after the facet itself.
enum { IMAGES = 2, SLOTS = IMAGES * (CURLEW_MAX_ENTITIES + 1) };

static uint64_t EncodeMember(PetscInt cells, Member member) {
  return ((uint64_t)member.label * cells + member.cell) * SLOTS + IMAGES * (member.entity - WHOLE_CELL) + member.image;
}

static Facet DecodeFacet(const CellList *list, uint64_t code) {
  PetscInt cell = (PetscInt)(code / SLOTS);
  const int block = CellListLocate(list, &cell);

  return (Facet){(int32_t)cell, (int16_t)block, (int16_t)(code % SLOTS / IMAGES + WHOLE_CELL)};
}

// Lists each member once, in the order of the cells. The label's codes start at `base`.
static PetscErrorCode FillGroup(const CellList *list, const GroupLabel *label, uint64_t base, PetscCount count,
                                const Keyed codes[], Group *group) {
  const bool region = label->dim == list->dim;
  PetscInt *places;

  PetscFunctionBeginUser;
  group->number = label->number;
  PetscCall(PetscStrallocpy(label->name, &group->name));
  PetscCall(PetscMalloc1(count + 1, &places));
  PARALLEL_FOR(i, count) places[i] = i == 0 || codes[i].key / IMAGES != codes[i - 1].key / IMAGES;
  PetscCall(PetscIntCast(PrefixSum(count, places), &group->count));
  places[count] = group->count;
  if (region) PetscCall(PetscMalloc1(group->count, &group->cells));
  if (!region) PetscCall(PetscMalloc1(group->count, &group->facets));
  if (!region) PetscCall(PetscMalloc1(group->count, &group->images));
  PARALLEL_FOR(i, count) {
    const uint64_t code = codes[i].key - base;

    if (places[i] == places[i + 1]) continue;
    if (region) {
      group->cells[places[i]] = (int32_t)(code / SLOTS);
    } else {
      group->facets[places[i]] = DecodeFacet(list, code);
      group->images[places[i]] = code % IMAGES;
    }
  }
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscCount CountBelow(PetscCount count, const Keyed sorted[], uint64_t key) {
  PetscCount below = 0;

  while (below < count) {
    const PetscCount middle = (below + count) / 2;

    if (sorted[middle].key < key)
      below = middle + 1;
    else
      count = middle;
  }
  return below;
}

static int CompareGroups(const void *a, const void *b) {
  const Group *left = a, *right = b;

  if (left->number == right->number && left->name && right->name) return strcmp(left->name, right->name);
  return (left->number > right->number) - (left->number < right->number);
}

static PetscErrorCode CreateLabelledGroups(Mesh mesh, const CellList *list) {
  const PetscInt cells = CellListCount(list);
  const PetscCount count = list->num_members;
  const uint64_t span = (uint64_t)cells * SLOTS;
  Keyed *codes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count + 1, &codes));
  PARALLEL_FOR(m, count) codes[m] = (Keyed){.key = EncodeMember(cells, list->members[m])};
  if (count > 0) PetscCall(SortKeyed(count, span * list->num_labels, &codes));
  PetscCall(PetscCalloc2(list->num_labels + 1, &mesh->regions, list->num_labels + 1, &mesh->surfaces));
  for (int l = 0; l < list->num_labels; l++) {
    const GroupLabel *label = &list->labels[l];
    const PetscCount start = CountBelow(count, codes, span * l), end = CountBelow(count, codes, span * (l + 1));

    if (label->dim < list->dim - 1 || label->dim > list->dim) continue;
    Group *group =
        label->dim == list->dim ? &mesh->regions[mesh->num_regions++] : &mesh->surfaces[mesh->num_surfaces++];
    PetscCall(FillGroup(list, label, span * l, end - start, codes + start, group));
  }
  qsort(mesh->regions, mesh->num_regions, sizeof(Group), CompareGroups);
  qsort(mesh->surfaces, mesh->num_surfaces, sizeof(Group), CompareGroups);
  PetscCall(PetscFree(codes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshCreateGroups(Mesh mesh, const CellList *list) {
  PetscFunctionBeginUser;
  PetscCall(CreateLabelledGroups(mesh, list));
  PetscCall(CellListFindBoundary(list, list->topology.uses, &mesh->boundary));
  PetscFunctionReturn(PETSC_SUCCESS);
}
