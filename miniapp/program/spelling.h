// The nearest known name to a misspelt one.
#pragma once

#include <petscsys.h>

typedef struct {
  char name[128];
  int distance;  // in letters added, dropped, changed or swapped
} Suggestion;

Suggestion NearestOwnOption(const char word[]);
// Among the program's own, the library's, and the most used of PETSc's.
Suggestion NearestOption(const char word[]);
// Among the types that a class of PETSc has registered.
Suggestion NearestType(const char word[], PetscFunctionList types);
