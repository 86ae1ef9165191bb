// The owned unknowns of a space, in sets that follow connected components of the mesh.
#pragma once

#include <curlew/backend.h>

#include "mesh/components.h"

// There is a set for each component of the mesh and of the space's vectors, the second running faster. The calls are
// collective, and take vectors in the backend's memory.
typedef struct {
  MPI_Comm comm;
  CurlewBackend backend;
  int count, pieces;      // a set's members on this rank are cut into pieces
  int *starts, *members;  // in the backend's memory: the first by piece, and the second set after set
  int *piece_sets;
  double *sizes;  // by set, over all ranks
} NodeSets;

// The sets of components that are not `chosen` stay empty; NULL chooses all.
PetscErrorCode NodeSetsCreate(CurlewBackend backend, const Components *components, const bool chosen[], Space space,
                              NodeSets *sets);
PetscErrorCode NodeSetsDestroy(NodeSets *sets);

// Adds to sums[set] the products of the vectors' entries. NULL stands for ones.
PetscErrorCode NodeSetsAddProducts(const NodeSets *sets, Vec a, Vec b, double sums[]);
// Subtracts from each set the multiple of the weights that makes it sum to zero. NULL stands for ones.
PetscErrorCode NodeSetsRemoveSums(const NodeSets *sets, Vec weights, Vec vector);
// Replaces the entries of each set by their mean, or by zero where zeroed[set] holds.
PetscErrorCode NodeSetsAverage(const NodeSets *sets, const bool zeroed[], Vec vector);
