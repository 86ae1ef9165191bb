#include "mesh/components.h"

#include <curlew/unknowns.h>

#include "mesh/shapes.h"

enum { OUTSIDE = -1 };

// A union-find forest on this rank's entities, in which the vertices of members are joined.
static PetscErrorCode CreateForest(Mesh mesh, int32_t **parents) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->entities + 1, parents));
  for (PetscInt e = 0; e < mesh->entities; e++) (*parents)[e] = OUTSIDE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t FindRoot(int32_t parents[], int32_t vertex) {
  if (parents[vertex] == OUTSIDE) parents[vertex] = vertex;
  while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
  return vertex;
}

static void Join(int32_t parents[], int32_t a, int32_t b) {
  const int32_t first = FindRoot(parents, a), second = FindRoot(parents, b);
  parents[PetscMax(first, second)] = PetscMin(first, second);
}

// Gives each vertex of a tree the least of its names.
static bool SpreadInTrees(Mesh mesh, int32_t parents[], PetscInt64 names[]) {
  bool changed = false;

  for (int sweep = 0; sweep < 2; sweep++)
    for (int32_t v = 0; v < mesh->entities; v++) {
      if (parents[v] == OUTSIDE) continue;
      const int32_t root = FindRoot(parents, v);
      changed |= names[v] != names[root];
      names[v] = names[root] = PetscMin(names[v], names[root]);
    }
  return changed;
}

// Makes names[entity], which for the vertices in the forest is the least vertex id in their component on any rank.
static PetscErrorCode NameComponents(Mesh mesh, int32_t parents[], PetscInt64 **names) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->entities + 1, names));
  for (PetscInt e = 0; e < mesh->entities; e++)
    (*names)[e] = parents[e] == OUTSIDE ? PETSC_INT64_MAX : mesh->vertex_ids[e];
  SpreadInTrees(mesh, parents, *names);
  for (int changed = true; changed;) {
    PetscCall(MeshCombineEntities(mesh, MPIU_INT64, MPI_MIN, *names));
    changed = SpreadInTrees(mesh, parents, *names);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, mesh->comm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareNames(const void *a, const void *b) {
  const PetscInt64 first = *(const PetscInt64 *)a, second = *(const PetscInt64 *)b;
  return (first > second) - (first < second);
}

// The ranks that have a component's first vertex announce it.
static PetscErrorCode ListNames(Mesh mesh, const int32_t parents[], const PetscInt64 names[], int *count,
                                PetscInt64 **listed) {
  int ranks, own = 0, *counts, *starts;
  PetscInt64 *firsts;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  PetscCall(PetscCalloc2(ranks, &counts, ranks + 1, &starts));
  PetscCall(PetscMalloc1(mesh->entities + 1, &firsts));
  for (PetscInt v = 0; v < mesh->entities; v++)
    if (parents[v] != OUTSIDE && names[v] == mesh->vertex_ids[v]) firsts[own++] = names[v];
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

static void JoinCells(const CellBlock *block, const bool members[], int32_t parents[]) {
  const int vertices = CurlewShapeGetCell(block->shape)->vertices;

  for (PetscInt cell = 0; cell < block->cells; cell++) {
    if (members && !members[block->first_cell + cell]) continue;
    const int32_t *entities = CellGetEntities(block, cell);
    for (int v = 1; v < vertices; v++) Join(parents, entities[0], entities[v]);
  }
}

static void JoinFacets(Mesh mesh, const Group *surface, int32_t parents[]) {
  for (PetscInt f = 0; f < surface->count; f++) {
    const Facet *facet = &surface->facets[f];
    const CellBlock *block = &mesh->blocks[facet->block];
    const CurlewEntity *side = &CurlewShapeGetCell(block->shape)->entities[facet->entity];
    const int32_t *entities = CellGetEntities(block, facet->cell);
    for (int v = 1; v < CurlewShapeGetCell(side->shape)->vertices; v++)
      Join(parents, entities[side->vertices[0]], entities[side->vertices[v]]);
  }
}

static int FindLabel(const Components *components, const PetscInt64 *name) {
  const PetscInt64 *found = bsearch(name, components->first_vertices, components->count, sizeof *name, CompareNames);
  return (int)(found - components->first_vertices);
}

static void LabelFacet(Facet facet, const PetscInt64 names[], Components *components) {
  const CellBlock *block = &components->mesh->blocks[facet.block];
  const int32_t *entities = CellGetEntities(block, facet.cell);
  const int vertex = CurlewShapeGetCell(block->shape)->entities[facet.entity].vertices[0];
  const int label = FindLabel(components, &names[entities[vertex]]);

  for (int e = 0; e <= facet.entity; e++)
    if (EntityLiesIn(CurlewShapeGetCell(block->shape), e, facet.entity)) components->entities[entities[e]] = label;
}

static void LabelCells(const CellBlock *block, const bool members[], const PetscInt64 names[], Components *components) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);

  for (PetscInt cell = 0; cell < block->cells; cell++) {
    int *label = &components->cells[block->first_cell + cell];
    *label = NO_COMPONENT;
    if (members && !members[block->first_cell + cell]) continue;
    const int32_t *entities = CellGetEntities(block, cell);
    *label = FindLabel(components, &names[entities[0]]);
    for (int e = 0; e < reference->first[reference->dim]; e++) components->entities[entities[e]] = *label;
  }
}

PetscErrorCode ComponentsCreate(Mesh mesh, const bool members[], Components *components) {
  return ComponentsCreateWithFacets(mesh, members, &(Group){.count = 0}, components);
}

PetscErrorCode ComponentsCreateWithFacets(Mesh mesh, const bool members[], const Group *surface,
                                          Components *components) {
  PetscInt64 *names;
  int32_t *parents;

  PetscFunctionBeginUser;
  *components = (Components){.mesh = mesh};
  PetscCall(CreateForest(mesh, &parents));
  for (int b = 0; b < mesh->num_blocks; b++) JoinCells(&mesh->blocks[b], members, parents);
  JoinFacets(mesh, surface, parents);
  PetscCall(NameComponents(mesh, parents, &names));
  PetscCall(ListNames(mesh, parents, names, &components->count, &components->first_vertices));
  PetscCall(PetscFree(parents));
  PetscCall(PetscMalloc2(mesh->cells + 1, &components->cells, mesh->entities + 1, &components->entities));
  for (PetscInt e = 0; e < mesh->entities; e++) components->entities[e] = NO_COMPONENT;
  for (int b = 0; b < mesh->num_blocks; b++) LabelCells(&mesh->blocks[b], members, names, components);
  for (PetscInt f = 0; f < surface->count; f++) LabelFacet(surface->facets[f], names, components);
  PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_MAX, components->entities));
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsDestroy(Components *components) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(components->first_vertices));
  PetscCall(PetscFree2(components->cells, components->entities));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SurfaceCountComponents(Mesh mesh, const Group *surface, int *count) {
  PetscInt64 *names, *listed;
  int32_t *parents;

  PetscFunctionBeginUser;
  PetscCall(CreateForest(mesh, &parents));
  JoinFacets(mesh, surface, parents);
  PetscCall(NameComponents(mesh, parents, &names));
  PetscCall(ListNames(mesh, parents, names, count, &listed));
  PetscCall(PetscFree(listed));
  PetscCall(PetscFree(names));
  PetscCall(PetscFree(parents));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsFindAnchored(const Components *components, Space space, bool **anchored) {
  Mesh mesh = components->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(components->count + 1, anchored));
  for (PetscInt e = 0; e < mesh->entities; e++) {
    if (components->entities[e] == NO_COMPONENT || !space->entity_sizes[mesh->entity_shapes[e]]) continue;
    (*anchored)[components->entities[e]] |= space->entity_starts[e] >= space->owned + space->ghosts;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, *anchored, components->count, MPI_C_BOOL, MPI_LOR, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ComponentsLabelUnknowns(const Components *components, Space space, int **labels) {
  Mesh mesh = components->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(space->owned + 1, labels));
  for (PetscInt e = 0; e < mesh->entities; e++)
    for (int i = 0; i < space->entity_sizes[mesh->entity_shapes[e]] && space->entity_starts[e] < space->owned; i++)
      (*labels)[space->entity_starts[e] + i] = components->entities[e];
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    const PetscInt size =
        space->components * CurlewElementGetUnknowns(space->elements[b], reference->first[reference->dim], NULL)->size;
    for (PetscInt i = 0; i < size * block->cells; i++)
      (*labels)[space->inside_starts[b] + i] = components->cells[block->first_cell + i / size];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
