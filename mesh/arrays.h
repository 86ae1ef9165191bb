// Arrays that grow, for PetscFree.
#pragma once

#include <petscsys.h>

static inline size_t RoundUpToPowerOfTwo(size_t count) {
  size_t power = 1;

  while (power < count) power *= 2;
  return power;
}

// Makes room for the item after `count` others. `array` is the address of a pointer.
static inline PetscErrorCode GrowArray(PetscCount count, size_t item_bytes, PetscCount *capacity, void *array) {
  PetscFunctionBeginHot;
  if (!*capacity || count >= *capacity) {
    *capacity = 2 * count + 64;
    PetscCall(PetscRealloc(item_bytes * *capacity, array));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
