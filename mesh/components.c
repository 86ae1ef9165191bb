#include "mesh/components.h"

#include <curlew/unknowns.h>

#include "mesh/facets.h"
#include "mesh/forest.h"

enum { OUTSIDE = -1 };

// A union-find forest on this rank's entities, in which the vertices of members are joined.
typedef struct {
  Mesh mesh;
  int32_t *parents;
  PetscInt trees;
  PetscInt64 *names;  // by root: the least vertex id in its component, on any rank
} Forest;

static PetscErrorCode ForestCreate(Mesh mesh, Forest *forest) {
  PetscFunctionBeginUser;
  *forest = (Forest){.mesh = mesh};
  PetscCall(PetscMalloc1(mesh->entities + 1, &forest->parents));
  PetscCall(PetscMalloc1(mesh->entities + 1, &forest->names));
  ParallelFill(forest->parents, OUTSIDE, sizeof(int32_t) * mesh->entities);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void JoinVertices(int32_t parents[], int count, const int32_t vertices[]) {
  int32_t root = OUTSIDE;

  for (int v = 0; v < count; v++) {
    const int32_t vertex = vertices[v];
    int32_t parent = LOAD_SHARED(parents[vertex]);

    if (parent == OUTSIDE) {
      parent = v > 0 && root < vertex ? root : vertex;
      if (!__sync_bool_compare_and_swap(&parents[vertex], OUTSIDE, parent)) parent = vertex;
    }
    if (v > 0 && parent == root) continue;
    if (v > 0) ForestJoin(parents, root, vertex);
    root = ForestFindRoot(parents, vertex);
  }
}

// Puts each vertex right under its root, and names the trees as if there were no other rank.
static void NameTrees(Forest *forest) {
  Mesh mesh = forest->mesh;
  int32_t *parents = forest->parents;
  PetscInt trees = 0;

  PARALLEL_FOR(v, mesh->entities, reduction(+ : trees)) {
    if (parents[v] != v) continue;
    forest->names[v] = mesh->vertex_ids[v];
    trees++;
  }
  forest->trees = trees;
  PARALLEL_FOR(v, mesh->entities) {
    int32_t root = LOAD_SHARED(parents[v]);

    if (root == OUTSIDE) continue;
    while (LOAD_SHARED(parents[root]) != root) root = LOAD_SHARED(parents[root]);
    STORE_SHARED(parents[v], root);
    LowerShared(&forest->names[root], mesh->vertex_ids[v]);
  }
}

static PetscErrorCode ShareNames(const Forest *forest) {
  Mesh mesh = forest->mesh;
  const int32_t *parents = forest->parents;
  PetscInt64 *names = forest->names;
  PetscMPIInt ranks;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  for (int changed = ranks > 1; changed;) {
    PARALLEL_FOR(e, mesh->entities) {
      if (parents[e] != e) names[e] = parents[e] == OUTSIDE ? PETSC_INT64_MAX : names[parents[e]];
    }
    PetscCall(MeshCombineEntities(mesh, MPIU_INT64, MPI_MIN, names));
    changed = false;
    PARALLEL_FOR(v, mesh->entities, reduction(| : changed)) {
      if (parents[v] == OUTSIDE || parents[v] == v) continue;
      changed |= names[v] != LOAD_SHARED(names[parents[v]]);
      LowerShared(&names[parents[v]], names[v]);
    }
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, mesh->comm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareNames(const void *a, const void *b) {
  const PetscInt64 first = *(const PetscInt64 *)a, second = *(const PetscInt64 *)b;
  return (first > second) - (first < second);
}

// The ranks that have a component's first vertex announce it.
static PetscErrorCode ListNames(const Forest *forest, int *count, PetscInt64 **listed) {
  Mesh mesh = forest->mesh;
  const int32_t *parents = forest->parents;
  int ranks, own = 0, *counts, *starts;
  PetscInt64 *firsts;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  PetscCall(PetscCalloc2(ranks, &counts, ranks + 1, &starts));
  PetscCall(PetscMalloc1(forest->trees + 1, &firsts));
  PARALLEL_FOR(v, mesh->entities) {
    if (parents[v] != OUTSIDE && forest->names[parents[v]] == mesh->vertex_ids[v])
      firsts[__sync_fetch_and_add(&own, 1)] = mesh->vertex_ids[v];
  }
  PetscCallMPI(MPI_Allgather(&own, 1, MPI_INT, counts, 1, MPI_INT, mesh->comm));
  for (int r = 0; r < ranks; r++) starts[r + 1] = starts[r] + counts[r];
  PetscCall(PetscMalloc1(starts[ranks] + 1, listed));
  PetscCallMPI(MPI_Allgatherv(firsts, own, MPIU_INT64, *listed, counts, starts, MPIU_INT64, mesh->comm));
  qsort(*listed, starts[ranks], sizeof **listed, CompareNames);
  *count = 0;
  for (int i = 0; i < starts[ranks]; i++)
    if (i == 0 || (*listed)[i] != (*listed)[i - 1]) (*listed)[(*count)++] = (*listed)[i];
  PetscCall(PetscFree(firsts));
  PetscCall(PetscFree2(counts, starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Collective. Lists the components' names, rising.
static PetscErrorCode NameComponents(Forest *forest, int *count, PetscInt64 **listed) {
  PetscFunctionBeginUser;
  NameTrees(forest);
  PetscCall(ShareNames(forest));
  PetscCall(ListNames(forest, count, listed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void JoinCells(const CellBlock *block, const bool members[], int32_t parents[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);

  PARALLEL_FOR(cell, block->cells) {
    if (members && !members[block->first_cell + cell]) continue;
    JoinVertices(parents, reference->vertices, &block->entities[cell * reference->first[reference->dim]]);
  }
}

// Returns their number.
static int GetVertices(Mesh mesh, Facet facet, int32_t vertices[4]) {
  const CellBlock *block = &mesh->blocks[facet.block];
  const CurlewEntity *side = &CurlewShapeGetCell(block->shape)->entities[facet.entity];
  const int count = CurlewShapeGetCell(side->shape)->vertices;
  const int32_t *entities = CellGetEntities(block, facet.cell);

  for (int v = 0; v < count; v++) vertices[v] = entities[side->vertices[v]];
  return count;
}

static void JoinFacets(Mesh mesh, const Group *surface, int32_t parents[]) {
  PARALLEL_FOR(f, surface->count) {
    int32_t vertices[4] = {0};

    JoinVertices(parents, GetVertices(mesh, surface->facets[f], vertices), vertices);
  }
}

static int FindLabel(const Components *components, const Forest *forest, int32_t vertex) {
  const PetscInt64 *name = &forest->names[forest->parents[vertex]];
  const PetscInt64 *found = bsearch(name, components->first_vertices, components->count, sizeof *name, CompareNames);
  return (int)(found - components->first_vertices);
}

static void LabelMembers(const Forest *forest, const bool members[], const Group *surface, Components *components,
                         int32_t facet_labels[]) {
  Mesh mesh = forest->mesh;

  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    const int size = CurlewShapeGetCell(block->shape)->first[mesh->dim];

    PARALLEL_FOR(c, block->cells) {
      const PetscCount cell = block->first_cell + c;
      components->cells[cell] =
          members && !members[cell] ? NO_COMPONENT : FindLabel(components, forest, block->entities[c * size]);
    }
  }
  PARALLEL_FOR(f, surface->count) {
    int32_t vertices[4] = {0};

    GetVertices(mesh, surface->facets[f], vertices);
    facet_labels[f] = FindLabel(components, forest, vertices[0]);
  }
}

static void LabelEntities(const CellBlock *block, const Components *components) {
  const int size = CurlewShapeGetCell(block->shape)->first[components->mesh->dim];
  int *labels = components->entities;

  PARALLEL_FOR(c, block->cells) {
    const int label = components->cells[block->first_cell + c];
    const int32_t *entities = &block->entities[c * size];

    for (int e = 0; e < size && label != NO_COMPONENT; e++) STORE_SHARED(labels[entities[e]], label);
  }
}

PetscErrorCode ComponentsCreate(Mesh mesh, const bool members[], Components *components) {
  return ComponentsCreateWithFacets(mesh, members, &(Group){.count = 0}, components);
}

PetscErrorCode ComponentsCreateWithFacets(Mesh mesh, const bool members[], const Group *surface,
                                          Components *components) {
  int32_t *facet_labels;
  Forest forest;

  PetscFunctionBeginUser;
  *components = (Components){.mesh = mesh};
  PetscCall(ForestCreate(mesh, &forest));
  for (int b = 0; b < mesh->num_blocks; b++) JoinCells(&mesh->blocks[b], members, forest.parents);
  JoinFacets(mesh, surface, forest.parents);
  PetscCall(NameComponents(&forest, &components->count, &components->first_vertices));
  PetscCall(PetscMalloc1(mesh->cells + 1, &components->cells));
  PetscCall(PetscMalloc1(surface->count, &facet_labels));
  LabelMembers(&forest, members, surface, components, facet_labels);
  components->entities = forest.parents;  // cheaper than touching more memory
  ParallelFill(components->entities, NO_COMPONENT, sizeof(int) * mesh->entities);
  for (int b = 0; b < mesh->num_blocks; b++) LabelEntities(&mesh->blocks[b], components);
  SurfaceMarkEntities(mesh, surface, facet_labels, NO_COMPONENT, components->entities);
  PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_MAX, components->entities));
  PetscCall(PetscFree(facet_labels));
  PetscCall(PetscFree(forest.names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsDestroy(Components *components) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(components->first_vertices));
  PetscCall(PetscFree(components->cells));
  PetscCall(PetscFree(components->entities));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SurfaceCountComponents(Mesh mesh, const Group *surface, int *count) {
  PetscInt64 *listed;
  Forest forest;

  PetscFunctionBeginUser;
  PetscCall(ForestCreate(mesh, &forest));
  JoinFacets(mesh, surface, forest.parents);
  PetscCall(NameComponents(&forest, count, &listed));
  PetscCall(PetscFree(listed));
  PetscCall(PetscFree(forest.names));
  PetscCall(PetscFree(forest.parents));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsFindAnchored(const Components *components, Space space, bool **anchored) {
  Mesh mesh = components->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(components->count + 1, anchored));
  PARALLEL_FOR(e, mesh->entities) {
    if (space->entity_starts[e] < space->owned + space->ghosts) continue;
    if (components->entities[e] == NO_COMPONENT || !space->entity_sizes[mesh->entity_shapes[e]]) continue;
    bool *held = &(*anchored)[components->entities[e]];
    if (!LOAD_SHARED(*held)) STORE_SHARED(*held, true);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, *anchored, components->count, MPI_C_BOOL, MPI_LOR, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsLabelUnknowns(const Components *components, Space space, int **labels) {
  Mesh mesh = components->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(space->owned + 1, labels));
  PARALLEL_FOR(e, mesh->entities)
    for (int i = 0; i < space->entity_sizes[mesh->entity_shapes[e]] && space->entity_starts[e] < space->owned; i++)
      (*labels)[space->entity_starts[e] + i] = components->entities[e];
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    const PetscInt size =
        space->components * CurlewElementGetUnknowns(space->elements[b], reference->first[reference->dim], NULL)->size;
    PARALLEL_FOR(c, block->cells)
      for (PetscInt i = 0; i < size; i++)
        (*labels)[space->inside_starts[b] + c * size + i] = components->cells[block->first_cell + c];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
