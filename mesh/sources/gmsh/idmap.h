// A hash map from ids to numbers, which starts as zeros. Any thread may read it.
#pragma once

#include <petscsys.h>

typedef struct {
  PetscInt64 id;
  int32_t value;
  bool used;
} IdSlot;

typedef struct {
  size_t count, capacity;
  IdSlot *slots;  // for PetscFree
} IdMap;

// A missing id gives -1.
int32_t IdMapGet(const IdMap *map, PetscInt64 id);
PetscErrorCode IdMapSet(IdMap *map, PetscInt64 id, int32_t value);
