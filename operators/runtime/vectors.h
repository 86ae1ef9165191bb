// PETSc's vectors in the backend's memory.
#pragma once

#include <curlew/backend.h>
#include <petscvec.h>

// As CurlewVecCreate.
PetscErrorCode VectorCreateWithLayout(CurlewBackend backend, PetscLayout layout, Vec *vec);
// The same with the layout of any vector, but it does not start as zero.
PetscErrorCode VectorCreateUnset(CurlewBackend backend, Vec like, Vec *vec);

// For such a vector, in [-1, 1). VecSetRandom would run on one core of the host.
PetscErrorCode VectorFillWithNoise(Vec vec, int seed);

// Refuses a vector whose memory the backend's kernels cannot use.
PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory);
