// Clusters of tied vertices, across the ranks.
#pragma once

#include "solvers/multigrid/bad_cells/bad_cells.h"

// Collective. Fills in the rest of each bad cell from the ties.
PetscErrorCode NameClusters(Mesh mesh, BadCells *bad);

// A name is a random number with one of the cluster's ranks in its last bits.
enum { CLUSTER_RANK_BITS = 22 };

static inline PetscMPIInt ClusterGetRank(PetscInt64 name) {
  return (PetscMPIInt)(name & ((1 << CLUSTER_RANK_BITS) - 1));
}

// SplitMix64.
static inline uint64_t Scramble(uint64_t n) {
  n = (n + 1) * 0x9e3779b97f4a7c15;
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return n ^ n >> 31;
}
