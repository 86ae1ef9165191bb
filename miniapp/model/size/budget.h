// Refuses a problem that will not fit in memory or in the indices, before it is made.
#pragma once

#include "miniapp/model/size/capacity.h"
#include "miniapp/model/size/footprint.h"

typedef struct {
  MPI_Comm comm;
  CurlewBackend backend;
  Method method;
  Footprint footprint;  // of the last mesh that was checked
} Budget;

PetscErrorCode BudgetCreate(MPI_Comm comm, CurlewBackend backend, const Options *options, Budget *budget);

// All are collective.
PetscErrorCode BudgetCheck(Budget *budget, Census census);
// Before CurlewMeshRefineMarked, which may cut some more cells.
PetscErrorCode BudgetCheckMarked(Budget *budget, Mesh mesh, const bool marked[]);
// Before one rank reads a whole mesh file.
PetscErrorCode BudgetCheckFile(const Budget *budget, const char path[]);
