// The nearest known name to a misspelt one.
#pragma once

#include <petscsys.h>

typedef struct {
  char name[128];
  int distance;  // in letters added, dropped, changed or swapped
} Suggestion;

// PETSc keeps no list of its options, but names each in its help as an object reads it. Between these two calls that
// help is on, and is noted instead of printed. They do nothing if the user asked for it.
PetscErrorCode SpellingStartListening(void);
PetscErrorCode SpellingStopListening(void);

Suggestion NearestOwnOption(const char word[]);
// Among the program's own and, while listening, all those that were heard.
Suggestion NearestOption(const char word[]);
// Among the types that a class of PETSc has registered.
Suggestion NearestType(const char word[], PetscFunctionList types);
