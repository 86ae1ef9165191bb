#include "mesh/arrays.h"

PetscErrorCode GrowArray(PetscCount count, size_t item_bytes, PetscCount *capacity, void *array) {
  PetscFunctionBeginHot;
  if (count >= *capacity) {
    *capacity = 2 * count + 64;
    PetscCall(PetscRealloc(item_bytes * *capacity, array));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
