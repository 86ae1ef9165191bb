// The command line, made ready for PETSc, and the options in it that nothing reads.
#pragma once

#include <petscsys.h>

typedef struct {
  int count;
  char **words;
  bool help, version;  // taken out of the words, since PETSc would answer them at length
  const char *stray;   // the first word that is neither an option nor its value, which PETSc would skip
} Arguments;

// Before PetscInitialize. The words must outlive PetscFinalize.
PetscErrorCode ArgumentsCreate(int argc, char *argv[], Arguments *arguments);
void ArgumentsDestroy(Arguments *arguments);

// Refuses data or a list that the command line gives twice, of which PETSc would keep the last.
PetscErrorCode ArgumentsRefuseRepeats(MPI_Comm comm, const Arguments *arguments);

// Refuses an option that has not been read, naming the nearest known one. Until `set_up`, PETSc's objects may have
// options left to read, so only those are refused that are plainly not theirs.
PetscErrorCode ArgumentsRefuseUnused(MPI_Comm comm, bool set_up);
