// Sorting and selecting on the host's threads.
#pragma once

#include <petscsys.h>

typedef struct {
  uint64_t key;
  PetscInt item;
} Keyed;

// By keys up to `greatest`, keeping the order of equal ones. The array is from PetscMalloc, and may be replaced.
PetscErrorCode SortKeyed(PetscCount count, uint64_t greatest, Keyed **keyed);

typedef struct {
  int32_t item, bit;
} Pick;

// Lists the bits that are set, item after item, in an array from PetscMalloc.
PetscErrorCode PickBits(PetscCount items, const uint8_t masks[], PetscInt *count, Pick **picks);
