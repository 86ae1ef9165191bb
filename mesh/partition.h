// Spreads a list of cells over the ranks.
#pragma once

#include "mesh/cells/list.h"

// Collective. Moves cells to the ranks that PETSc's partitioner chooses, unless the list is arranged.
PetscErrorCode CellListPartition(MPI_Comm comm, CellList *list);
