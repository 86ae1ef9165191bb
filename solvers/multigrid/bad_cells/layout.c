#include "solvers/multigrid/bad_cells/layout.h"

#include "solvers/multigrid/bad_cells/clusters.h"

// A bit for each.
static unsigned VerticesOf(const CurlewReferenceCell *shape, int entity) {
  unsigned vertices = 0;

  if (entity == shape->first[shape->dim]) return (1u << shape->vertices) - 1;
  for (int v = 0; v < CurlewShapeGetCell(shape->entities[entity].shape)->vertices; v++)
    vertices |= 1u << shape->entities[entity].vertices[v];
  return vertices;
}

// The patch that is named after these vertices' clusters.
static void AddToShare(const BadCell *cell, unsigned vertices, int entity, Share shares[], int *count) {
  PetscInt64 least = PETSC_INT64_MAX;
  uint64_t patch = 0;
  int s = 0;

  for (int v = 0; v < CURLEW_MAX_VERTICES; v++) {
    if (!(vertices >> v & 1)) continue;
    for (int other = v + 1; other < CURLEW_MAX_VERTICES; other++)
      if (cell->clusters[other] == cell->clusters[v]) vertices &= ~(1u << other);
    patch += Scramble(cell->clusters[v]);
    least = PetscMin(least, cell->clusters[v]);
  }
  while (s < *count && shares[s].patch != patch) s++;
  if (s == *count) shares[(*count)++] = (Share){patch, ClusterGetRank(least), 0};
  shares[s].entities |= 1u << entity;
}

int ListShares(const CurlewReferenceCell *shape, const BadCell *cell, Share shares[MAX_SHARES]) {
  int count = 0;

  for (int entity = 0; entity <= shape->first[shape->dim]; entity++) {
    const unsigned vertices = VerticesOf(shape, entity), stars = vertices & cell->in_simplex;
    if (!stars) AddToShare(cell, vertices, entity, shares, &count);
    for (int v = 0; v < shape->vertices; v++)
      if (stars >> v & 1) AddToShare(cell, 1u << v, entity, shares, &count);
  }
  return count;
}
