#include "mesh/sources/gmsh/idmap.h"

#include "mesh/cells/list.h"

// The id's slot, or the free one that it would take.
static IdSlot *FindSlot(const IdMap *map, PetscInt64 id) {
  for (size_t i = HashId(id);; i++) {
    IdSlot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->used || slot->id == id) return slot;
  }
}

int32_t IdMapGet(const IdMap *map, PetscInt64 id) {
  const IdSlot *slot = map->count ? FindSlot(map, id) : NULL;

  return slot && slot->used ? slot->value : -1;
}

static PetscErrorCode Grow(IdMap *map) {
  IdMap grown = {.count = map->count, .capacity = PetscMax(2 * map->capacity, 16)};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(grown.capacity, &grown.slots));
  for (size_t i = 0; i < map->capacity; i++) {
    if (map->slots[i].used) *FindSlot(&grown, map->slots[i].id) = map->slots[i];
  }
  PetscCall(PetscFree(map->slots));
  *map = grown;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IdMapSet(IdMap *map, PetscInt64 id, int32_t value) {
  PetscFunctionBeginHot;
  if (2 * map->count >= map->capacity) PetscCall(Grow(map));
  IdSlot *slot = FindSlot(map, id);
  map->count += !slot->used;
  *slot = (IdSlot){id, value, true};
  PetscFunctionReturn(PETSC_SUCCESS);
}
