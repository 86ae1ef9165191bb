// The files of -output: one VTU file, or a PVTU index with a piece for each rank.
#pragma once

#include "miniapp/program/findings.h"
#include "miniapp/system/system.h"

// Both are collective, and refuse a path that cannot be written.
PetscErrorCode OutputCheckPath(MPI_Comm comm, const char path[]);
// No earlier file is replaced until all ranks have written theirs.
PetscErrorCode OutputWrite(System system, const double local[], Findings *findings);
