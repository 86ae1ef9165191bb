// PETSc's hash map, from 64-bit ids to indices. A missing id gives -1.
#pragma once

#include <petsc/private/hashmap.h>

// NOLINTNEXTLINE(clang-analyzer-core.*): the analyser loses track of the table's size inside PETSc's macro
PETSC_HASH_MAP(IdMap, PetscInt64, int32_t, PetscHash_UInt64, PetscHashEqual, -1)
