// Output files, which rank 0 writes whole or not at all.
#pragma once

#include <petscsys.h>

// Both are collective, and refuse a path that cannot be written.
PetscErrorCode FileCheckWritable(MPI_Comm comm, const char path[]);
PetscErrorCode FileWrite(MPI_Comm comm, const char path[], const char text[]);
