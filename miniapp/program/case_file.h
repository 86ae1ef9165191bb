// Case files: options in YAML, with paths relative to the file and data as maps and lists.
#pragma once

#include <petscsys.h>

typedef struct {
  PetscOptions values;   // as the command line would give them, and all still unused
  PetscOptions origins;  // of each, as FILE:LINE
  bool plain;            // the file is in PETSc's own format, and these are only the program's options in it
} CaseFile;

// Collective, and works before PetscInitialize. Rank 0 reads the file. Unless `yaml` says so, PETSc's rules tell
// whether it is YAML.
PetscErrorCode CaseFileRead(MPI_Comm comm, const char name[], bool yaml, CaseFile *file);
PetscErrorCode CaseFileDestroy(CaseFile *file);
