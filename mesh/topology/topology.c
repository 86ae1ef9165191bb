#include "mesh/topology/topology.h"

#include "mesh/sort.h"

PetscErrorCode CellListFindBoundary(const CellList *list, const uint8_t uses[], Group *boundary) {
  uint8_t *sides;
  Pick *picks;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(CellListCount(list), &sides));
  for (PetscInt s = 0, first = 0; s < list->num_sets; first += list->sets[s++].cells) {
    const CellSet *set = &list->sets[s];
    const int start = CurlewShapeGetCell(set->shape)->first[list->dim - 1];
    const int size = CurlewShapeGetCell(set->shape)->first[list->dim];

    PARALLEL_FOR(c, set->cells) {
      unsigned mask = 0;

      for (int e = start; e < size; e++) mask |= (unsigned)(uses[set->entities[c * size + e]] < 2) << (e - start);
      sides[first + c] = (uint8_t)mask;
    }
  }
  PetscCall(PickBits(CellListCount(list), sides, &boundary->count, &picks));
  PetscCall(PetscMalloc1(boundary->count, &boundary->facets));
  PARALLEL_FOR(f, boundary->count) {
    PetscInt cell = picks[f].item;
    const int s = CellListLocate(list, &cell);
    const int side = CurlewShapeGetCell(list->sets[s].shape)->first[list->dim - 1] + picks[f].bit;

    boundary->facets[f] = (Facet){(int32_t)cell, (int16_t)s, (int16_t)side};
  }
  PetscCall(PetscFree(picks));
  PetscCall(PetscFree(sides));
  PetscFunctionReturn(PETSC_SUCCESS);
}

FacetWalk FacetWalkAt(const CellList *list, Facet facet) {
  const CellSet *set = &list->sets[facet.block];
  FacetWalk walk = {list, CurlewShapeGetCell(set->shape), facet.block, facet.entity, facet.cell, facet.cell, NULL};

  for (int s = 0; s < facet.block; s++) walk.cell += list->sets[s].cells;
  walk.cell_entities = set->entities + (size_t)facet.cell * walk.reference->first[list->dim];
  return walk;
}

bool FacetWalkNextCell(FacetWalk *walk) {
  const CellList *list = walk->list;

  if (walk->reference) {
    walk->cell++;
    walk->cell_in_set++;
  }
  for (; walk->set < list->num_sets && walk->cell_in_set == list->sets[walk->set].cells; walk->set++) {
    walk->cell_in_set = 0;
  }
  if (walk->set == list->num_sets) return false;
  if (!walk->reference || walk->cell_in_set == 0) walk->reference = CurlewShapeGetCell(list->sets[walk->set].shape);
  walk->side = walk->reference->first[list->dim - 1];
  walk->cell_entities = list->sets[walk->set].entities + (size_t)walk->cell_in_set * walk->reference->first[list->dim];
  return true;
}

EntityKey EntityKeyCreate(int count, const PetscInt64 ids[]) {
  EntityKey key = {.ids = {-1, -1, -1, -1}};

  for (int i = 0; i < count; i++) {
    int j = i;

    for (; j > 0 && key.ids[j - 1] > ids[i]; j--) key.ids[j] = key.ids[j - 1];
    key.ids[j] = ids[i];
  }
  return key;
}

EntityKey EntityKeyOfCell(const CellSet *set, PetscInt cell, int entity) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const CurlewEntity *part = &reference->entities[entity];
  const int count = CurlewShapeGetCell(part->shape)->vertices;
  const PetscInt64 *all = set->vertices + (size_t)cell * reference->vertices;
  PetscInt64 ids[4];

  for (int v = 0; v < count; v++) ids[v] = all[part->vertices[v]];
  EntityKey key = EntityKeyCreate(count, ids);
  for (int e = 0; set->tagged && e < EdgesPerCell(set->shape); e++) {
    if (!EntityLiesIn(reference, reference->first[1] + e, entity)) continue;
    const int *ends = reference->entities[reference->first[1] + e].vertices;
    const uint64_t pair = HashId(all[ends[0]] + 1) + HashId(all[ends[1]] + 1);
    key.edges += HashId(pair + set->edge_tags[(size_t)cell * EdgesPerCell(set->shape) + e]);
  }
  return key;
}

int EntityKeyCompare(const void *a, const void *b) {
  const EntityKey *left = a, *right = b;

  for (int i = 0; i < 4; i++) {
    if (left->ids[i] != right->ids[i]) return left->ids[i] < right->ids[i] ? -1 : 1;
  }
  return (left->edges > right->edges) - (left->edges < right->edges);
}
