// The regions, surfaces and boundary of a Mesh.
#pragma once

#include "mesh/topology/topology.h"

// The list is in its final order, and the topology has been shared.
PetscErrorCode MeshCreateGroups(Mesh mesh, const CellList *list, const Topology *topology);
PetscErrorCode MeshDestroyGroups(Mesh mesh);
