#include "solvers/multigrid/bad_cells/layout.h"

#include "mesh/shapes.h"
#include "solvers/multigrid/bad_cells/clusters.h"

// The patch that is named after these vertices' clusters.
static void AddToShare(const Clusters *clusters, unsigned vertices, int entity, Share shares[], int *count) {
  PetscInt64 least = PETSC_INT64_MAX;
  uint64_t patch = 0;
  int s = 0;

  while (vertices) {
    const int v = __builtin_ctz(vertices);
    for (unsigned rest = vertices; rest; rest &= rest - 1)
      if (clusters->names[__builtin_ctz(rest)] == clusters->names[v]) vertices ^= rest & -rest;
    patch += Scramble(clusters->names[v]);
    least = PetscMin(least, clusters->names[v]);
  }
  while (s < *count && shares[s].patch != patch) s++;
  if (s == *count) shares[(*count)++] = (Share){patch, ClusterGetRank(least), 0};
  shares[s].entities |= 1u << entity;
}

int ListShares(const CurlewReferenceCell *shape, const BadCell *cell, Share shares[MAX_SHARES]) {
  int count = 0;

  for (int entity = 0; entity <= shape->first[shape->dim]; entity++) {
    const Clusters *clusters = &cell->clusters[cell->borrowed >> entity & 1];
    const unsigned vertices = EntityVertexSet(shape, entity), stars = vertices & clusters->oblique;
    if (!stars) AddToShare(clusters, vertices, entity, shares, &count);
    for (unsigned rest = stars; rest; rest &= rest - 1) AddToShare(clusters, rest & -rest, entity, shares, &count);
  }
  return count;
}
