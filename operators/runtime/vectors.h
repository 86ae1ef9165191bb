// PETSc's vectors in the backend's memory.
#pragma once

#include "runtime/runtime.h"

// As CurlewVecCreate.
PetscErrorCode VectorCreateWithLayout(CurlewBackend backend, PetscLayout layout, Vec *vec);

// Refuses a vector whose memory the backend's kernels cannot use.
PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory);
