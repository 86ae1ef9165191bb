// Arrays that grow, for PetscFree.
#pragma once

#include <petscsys.h>

// Of the least power of two that is no less.
static inline int CountIndexBits(size_t count) {
  int bits = 0;

  while ((size_t)1 << bits < count) bits++;
  return bits;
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
