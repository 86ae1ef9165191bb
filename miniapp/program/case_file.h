// What case files mean beyond PETSc's reading of them: paths relative to the file, and data as YAML maps and lists.
#pragma once

#include "miniapp/program/arguments.h"

// Collective, after PetscInitialize has read the files. Rewrites the program's options that came from them.
PetscErrorCode CaseFilesResolve(MPI_Comm comm, const Arguments *arguments);
