#include "solvers/multigrid/bad_cells/clusters.h"

#include "mesh/forest.h"

// The least name of a cluster's vertices becomes its own, so those in oblique cells have the top bit clear.
static const PetscInt64 not_oblique = (PetscInt64)1 << 62, unnamed = PETSC_INT64_MAX;

static const int32_t *VerticesOf(const CellBlock *block, const BadCell *cell, bool borrowed) {
  return borrowed ? CellGetEntities(block, cell->cell) : CellGetOwnEntities(block, cell->cell);
}

static void TieVertices(Mesh mesh, const CellBlock *block, const BadCell *cell, bool borrowed, PetscMPIInt rank,
                        int32_t parents[], PetscInt64 names[]) {
  const CurlewReferenceCell *shape = CurlewShapeGetCell(block->shape);
  const int32_t *vertices = VerticesOf(block, cell, borrowed);

  for (int v = 0; v < shape->vertices; v++) {
    const PetscInt64 random = (PetscInt64)(Scramble(mesh->vertex_ids[vertices[v]]) >> (CLUSTER_RANK_BITS + 2));
    const PetscInt64 name = (cell->ties.oblique ? 0 : not_oblique) | random << CLUSTER_RANK_BITS | rank;
    names[vertices[v]] = PetscMin(names[vertices[v]], name);
  }
  for (int e = shape->first[1]; e < shape->first[2]; e++) {
    const int *ends = shape->entities[e].vertices;
    if (cell->ties.edges >> (e - shape->first[1]) & 1) ForestJoin(parents, vertices[ends[0]], vertices[ends[1]]);
  }
}

// Gives each vertex the least name in its tree, and returns whether that changed any.
static int SpreadNames(Mesh mesh, int32_t parents[], PetscInt64 names[]) {
  int changed = false;

  PARALLEL_FOR(v, mesh->entities, reduction(| : changed)) {
    if (LOAD_SHARED(parents[v]) == v) continue;
    PetscInt64 *least = &names[ForestFindRoot(parents, (int32_t)v)];
    changed |= names[v] != LOAD_SHARED(*least);
    LowerShared(least, names[v]);
  }
  PARALLEL_FOR(v, mesh->entities)
    if (LOAD_SHARED(parents[v]) != v) names[v] = names[ForestFindRoot(parents, (int32_t)v)];
  return changed;
}

static void ReadNames(const CellBlock *block, const PetscInt64 names[], BadCell *cell) {
  const CurlewReferenceCell *shape = CurlewShapeGetCell(block->shape);

  for (int e = 0; e < shape->first[shape->dim]; e++) cell->borrowed |= (uint32_t)CellBorrows(block, cell->cell, e) << e;
  for (int borrowed = 0; borrowed < 2; borrowed++)
    for (int v = 0; v < shape->vertices; v++) {
      Clusters *clusters = &cell->clusters[borrowed];
      clusters->names[v] = names[VerticesOf(block, cell, borrowed)[v]];
      clusters->oblique |= (clusters->names[v] < not_oblique) << v;
    }
}

PetscErrorCode NameClusters(Mesh mesh, BadCells *bad) {
  PetscInt64 *names;
  int32_t *parents;
  PetscMPIInt rank;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  PetscCall(PetscMalloc2(mesh->entities + 1, &names, mesh->entities + 1, &parents));
  PARALLEL_FOR(e, mesh->entities) {
    names[e] = unnamed;
    parents[e] = (int32_t)e;
  }
  for (int b = 0; b < mesh->num_blocks; b++)
    for (PetscCount c = bad->starts[b]; c < bad->starts[b + 1]; c++)
      for (int borrowed = 0; borrowed <= !!mesh->blocks[b].masks; borrowed++)
        TieVertices(mesh, &mesh->blocks[b], &bad->cells[c], borrowed, rank, parents, names);
  SpreadNames(mesh, parents, names);
  for (int changed = true; changed;) {
    PetscCall(MeshCombineEntities(mesh, MPIU_INT64, MPI_MIN, names));
    changed = SpreadNames(mesh, parents, names);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, mesh->comm));
  }
  for (int b = 0; b < mesh->num_blocks; b++)
    PARALLEL_FOR(c, bad->starts[b + 1] - bad->starts[b])
      ReadNames(&mesh->blocks[b], names, &bad->cells[bad->starts[b] + c]);
  PetscCall(PetscFree2(names, parents));
  PetscFunctionReturn(PETSC_SUCCESS);
}
