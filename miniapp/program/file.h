// Files of the program. Its output is written whole or not at all.
#pragma once

#include <petscsys.h>

// Collective, and works before PetscInitialize. Rank 0 reads. The text ends with a further zero, and is from malloc.
PetscErrorCode FileRead(MPI_Comm comm, const char path[], char **text, size_t *length);

// Both are collective, and refuse a path that cannot be written. Rank 0 writes.
PetscErrorCode FileCheckWritable(MPI_Comm comm, const char path[]);
PetscErrorCode FileWrite(MPI_Comm comm, const char path[], const char text[]);

// Collective. Refuses the path if any rank has an errno for it.
PetscErrorCode FileAgree(MPI_Comm comm, const char path[], int error);

// A new file under another name, beside the one that it will replace.
typedef struct {
  char target[PATH_MAX], path[PATH_MAX + 32];
} Draft;

// These give 0 or an errno. The first only finds the names, and refuses to replace anything but a regular file.
int DraftStart(const char path[], Draft *draft);
int DraftPut(const Draft *draft, const char text[]);
// Puts the draft in its place, or after an error, which it passes on, removes it.
int DraftFinish(const Draft *draft, int error);
// Whether a draft could be made.
int DraftTry(const char path[]);
