// Arrays that grow, for PetscFree.
#pragma once

#include <petscsys.h>

// Makes room for the item after `count` others. `array` is the address of a pointer.
PetscErrorCode GrowArray(PetscCount count, size_t item_bytes, PetscCount *capacity, void *array);
