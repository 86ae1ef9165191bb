// From a list of cells to a Mesh: partition, order, match entities, choose their owners.
#pragma once

#include "mesh/topology/topology.h"

// Collective. Leaves the list empty.
PetscErrorCode MeshCreateFromList(MPI_Comm comm, CellList *list, Mesh *mesh);

// Collective. Moves cells to the ranks that PETSc's partitioner chooses, unless they are on theirs already.
PetscErrorCode CellListPartition(MPI_Comm comm, CellList *list);
// The list is in its final order, and the topology has been shared.
PetscErrorCode MeshCreateGroups(Mesh mesh, const CellList *list);
