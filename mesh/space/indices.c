// Each cell's offsets and orientations, from a table look-up for each of its entities.
#include "mesh/space/internal.h"

// An entity of the reference cell that has unknowns.
typedef struct {
  int entity, size;
  const int *functions;
  const CurlewTransform *transforms;
  bool turns;  // its orientation matters
} Carrier;

typedef struct {
  const CurlewReferenceCell *cell;
  int count;
  Carrier on_entities[CURLEW_MAX_ENTITIES], inside;
  bool turns, paired;
} Carriers;

static Carriers FindCarriers(CurlewElement element) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  Carriers carriers = {.cell = CurlewShapeGetCell(info->shape)};
  const int inside = carriers.cell->first[info->dim];

  for (int e = 0; e < inside; e++) {
    const int *functions;
    const CurlewUnknowns *unknowns = CurlewElementGetUnknowns(element, e, &functions);
    const bool turns = unknowns->size > 1 || CurlewFamilyGetInfo(info->family)->oriented;
    if (!unknowns->size) continue;
    carriers.on_entities[carriers.count++] = (Carrier){e, unknowns->size, functions, unknowns->transforms, turns};
    carriers.turns |= turns;
    carriers.paired |= unknowns->paired;
  }
  carriers.inside.size = CurlewElementGetUnknowns(element, inside, &carriers.inside.functions)->size;
  return carriers;
}

// The arrays of CurlewIndices while they are written.
typedef struct {
  int32_t *offsets;
  bool *flips;
  int8_t (*tridiagonal)[3];
  uint16_t *masks;
} IndexArrays;

static inline void FillEntity(const Carrier *carrier, int orientation, int32_t start, int components, size_t row,
                              IndexArrays arrays) {
  const int size = carrier->size, *functions = carrier->functions;
  const CurlewTransform *transforms = &carrier->transforms[(size_t)orientation * size];

  for (int i = 0; i < size; i++) arrays.offsets[row + functions[i]] = start + transforms[i].source * components;
  for (int i = 0; arrays.flips && i < size; i++) arrays.flips[row + functions[i]] = transforms[i].mix[1] < 0;
  for (int i = 0; arrays.tridiagonal && i < size; i++)
    memcpy(arrays.tridiagonal[row + functions[i]], transforms[i].mix, sizeof transforms[i].mix);
}

static inline void FillInside(const Carrier *inside, int32_t start, int components, size_t row, IndexArrays arrays) {
  const int size = inside->size, *functions = inside->functions;

  for (int i = 0; i < size; i++) arrays.offsets[row + functions[i]] = start + i * components;
  for (int i = 0; arrays.flips && i < size; i++) arrays.flips[row + functions[i]] = false;
  for (int i = 0; arrays.tridiagonal && i < size; i++)
    memcpy(arrays.tridiagonal[row + functions[i]], (int8_t[]){0, 1, 0}, sizeof *arrays.tridiagonal);
}

static void FillCells(Space space, int b, PetscCount first, PetscCount end, const int32_t cells[],
                      const Carriers *carriers, size_t nodes, IndexArrays arrays) {
  const CellBlock *block = &space->mesh->blocks[b];
  const CurlewReferenceCell *cell = carriers->cell;
  const PetscInt inside_size = SpaceInsideSize(space, b);
  const int components = space->components;

  for (PetscCount i = first; i < end; i++) {
    const PetscInt c = cells ? cells[i] : (PetscInt)i;
    const int32_t *entities = &block->entities[(size_t)c * cell->first[cell->dim]];
    const int32_t *own = block->masks ? CellGetOwnEntities(block, c) : entities;
    PetscInt64 own_ids[CURLEW_MAX_VERTICES] = {0}, borrowed_ids[CURLEW_MAX_VERTICES] = {0};
    if (carriers->turns) GatherVertexIds(space->mesh, cell, own, own_ids);
    if (block->masks) GatherVertexIds(space->mesh, cell, entities, borrowed_ids);
    if (block->masks) arrays.masks[i] = block->masks[c];
    for (int k = 0; k < carriers->count; k++) {
      const Carrier *carrier = &carriers->on_entities[k];
      const PetscInt64 *ids = own[carrier->entity] == entities[carrier->entity] ? own_ids : borrowed_ids;
      const int orientation = carrier->turns ? CurlewEntityOrient(&cell->entities[carrier->entity], ids) : 0;
      FillEntity(carrier, orientation, space->entity_starts[entities[carrier->entity]], components, i * nodes, arrays);
    }
    FillInside(&carriers->inside, (int32_t)(space->inside_starts[b] + c * inside_size), components, i * nodes, arrays);
  }
}

// Without a list, takes the first `count` cells.
PetscErrorCode SpaceCreateIndicesOfCells(Space space, int block, PetscInt count, const int32_t cells[],
                                         CurlewLayout *layout, CurlewIndices *indices) {
  const Carriers carriers = FindCarriers(space->elements[block]);
  IndexArrays arrays = {0};

  PetscFunctionBeginUser;
  *layout = (CurlewLayout){.cells = count,
                           .nodes = CurlewElementGetInfo(space->elements[block])->size,
                           .components = space->components,
                           .component_stride = 1,
                           .vector_size = space->local_size};
  const size_t size = (size_t)layout->cells * layout->nodes;
  PetscCall(PetscMalloc1(size, &arrays.offsets));
  if (carriers.paired)
    PetscCall(PetscMalloc1(size, &arrays.tridiagonal));
  else if (CurlewFamilyGetInfo(space->family)->oriented)
    PetscCall(PetscMalloc1(size, &arrays.flips));
  if (space->mesh->blocks[block].masks) PetscCall(PetscMalloc1(count, &arrays.masks));
  const int parts = CountParts((PetscCount)size / 4);
  PARALLEL_TASKS(part, parts) {
    FillCells(space, block, PartStart(part, parts, count), PartStart(part + 1, parts, count), cells, &carriers,
              layout->nodes, arrays);
  }
  *indices = (CurlewIndices){.offsets = arrays.offsets,
                             .flips = arrays.flips,
                             .tridiagonal = (const int8_t *)arrays.tridiagonal,
                             .masks = arrays.masks};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceDestroyIndices(CurlewIndices *indices) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(indices->offsets));
  PetscCall(PetscFree(indices->flips));
  PetscCall(PetscFree(indices->tridiagonal));
  PetscCall(PetscFree(indices->masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceCreateIndices(Space space, int block, CurlewLayout *layout, CurlewIndices *indices) {
  return SpaceCreateIndicesOfCells(space, block, space->mesh->blocks[block].cells, NULL, layout, indices);
}

PetscErrorCode SpaceFindBorrowed(Space space, int b, bool **borrowed) {
  const CellBlock *block = &space->mesh->blocks[b];
  const size_t nodes = CurlewElementGetInfo(space->elements[b])->size;
  const Carriers carriers = FindCarriers(space->elements[b]);

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(block->cells * nodes, borrowed));
  PARALLEL_FOR(c, block->masks ? block->cells : 0)
    for (const Carrier *carrier = carriers.on_entities; carrier < carriers.on_entities + carriers.count; carrier++) {
      if (!CellBorrows(block, (PetscInt)c, carrier->entity)) continue;
      for (int i = 0; i < carrier->size; i++) (*borrowed)[c * nodes + carrier->functions[i]] = true;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
