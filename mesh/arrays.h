// Arrays as large as the mesh, for PetscFree. Touching fresh memory takes much of the set-up, and less in huge pages.
#pragma once

#include <petscsys.h>

// Both take the address of a pointer.
PetscErrorCode AllocateArray(size_t count, size_t item_bytes, void *array);
// Makes room for the item after `count` others.
PetscErrorCode GrowArray(PetscCount count, size_t item_bytes, PetscCount *capacity, void *array);
