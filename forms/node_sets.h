// The owned unknowns of a space, in sets that follow connected components of the mesh.
#pragma once

#include <petscvec.h>

#include "mesh/components.h"

// There is a set for each component of the mesh and of the space's vectors, the second running faster. The calls are
// collective, and work on the host.
typedef struct {
  MPI_Comm comm;
  int count;
  PetscInt unknowns;
  int *labels;    // by unknown: its set, or NO_COMPONENT
  double *sizes;  // by set, over all ranks
} NodeSets;

// The sets of components that are not `chosen` stay empty; NULL chooses all.
PetscErrorCode NodeSetsCreate(const Components *components, const bool chosen[], Space space, NodeSets *sets);
PetscErrorCode NodeSetsDestroy(NodeSets *sets);

// Adds to sums[set] the products of the vectors' entries. NULL stands for ones.
PetscErrorCode NodeSetsAddProducts(const NodeSets *sets, Vec a, Vec b, double sums[]);
// Subtracts from each set the multiple of the weights that makes it sum to zero. NULL stands for ones.
PetscErrorCode NodeSetsRemoveSums(const NodeSets *sets, Vec weights, Vec vector);
// Replaces the entries of each set by their mean, or by zero where zeroed[set] holds.
PetscErrorCode NodeSetsAverage(const NodeSets *sets, const bool zeroed[], Vec vector);
