#include "mesh/topology/topology.h"

PetscErrorCode FacetsSelect(int num_blocks, const CellBlock blocks[], const uint8_t by_entity[], uint8_t wanted,
                            Group *selected) {
  const PetscInt cells = num_blocks ? blocks[num_blocks - 1].first_cell + blocks[num_blocks - 1].cells : 0;
  uint8_t *sides;
  Pick *picks;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(cells, &sides));
  for (const CellBlock *block = blocks; block < blocks + num_blocks; block++) {
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    const int start = reference->first[reference->dim - 1], size = reference->first[reference->dim];

    PARALLEL_FOR(c, block->cells) {
      const int32_t *entities = &block->entities[c * size];
      unsigned mask = 0;

      for (int e = start; e < size; e++) mask |= (unsigned)(by_entity[entities[e]] == wanted) << (e - start);
      sides[block->first_cell + c] = (uint8_t)mask;
    }
  }
  PetscCall(PickBits(cells, sides, &selected->count, &picks));
  PetscCall(PetscMalloc1(selected->count, &selected->facets));
  PARALLEL_FOR(f, selected->count) {
    const CellBlock *block = blocks;

    while (picks[f].item >= block->first_cell + block->cells) block++;
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    selected->facets[f] = (Facet){(int32_t)(picks[f].item - block->first_cell), (int16_t)(block - blocks),
                                  (int16_t)(reference->first[reference->dim - 1] + picks[f].bit)};
  }
  PetscCall(PetscFree(picks));
  PetscCall(PetscFree(sides));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListFindBoundary(const CellList *list, const uint8_t uses[], Group *boundary) {
  CellBlock blocks[MAX_CELL_SETS] = {0};

  for (PetscInt s = 0, first = 0; s < list->num_sets; first += list->sets[s++].cells) {
    const CellSet *set = &list->sets[s];
    blocks[s] = (CellBlock){.shape = set->shape, .cells = set->cells, .first_cell = first, .entities = set->entities};
  }
  return FacetsSelect(list->num_sets, blocks, uses, 1, boundary);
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
