// Numbers a space's unknowns entity by entity, and builds its halo.
#include "mesh/route.h"
#include "mesh/shapes.h"
#include "mesh/space/internal.h"

// Until an entity has its number, entity_starts holds one of these, or -1 - s for Dirichlet surface s.
enum { OWNED = 0, GHOST = 1 };

// Marks the facet, and its edges and vertices.
static void MarkFacet(Mesh mesh, Facet facet, int32_t mark, int32_t marks[]) {
  const CellBlock *block = &mesh->blocks[facet.block];
  const CurlewReferenceCell *cell = CurlewShapeGetCell(block->shape);
  const int32_t *entities = CellGetEntities(block, facet.cell);
  const unsigned outside = ~EntityVertexSet(cell, facet.entity);

  marks[entities[facet.entity]] = mark;
  for (int e = 0; e < cell->first[cell->dim - 1]; e++)
    if (!(EntityVertexSet(cell, e) & outside)) marks[entities[e]] = mark;
}

// A rank may touch an edge or vertex of a surface without holding any of its facets, so the marks go by the owners.
static PetscErrorCode MarkFixed(Space space) {
  Mesh mesh = space->mesh;
  int32_t *marks = space->entity_starts;

  PetscFunctionBeginUser;
  for (int s = 0; s < space->num_dirichlet; s++)
    for (PetscInt f = 0; f < space->dirichlet[s]->count; f++)
      MarkFacet(mesh, space->dirichlet[s]->facets[f], -1 - s, marks);
  PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_MIN, marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int EntitySize(Space space, PetscInt entity) {
  return space->entity_sizes[space->mesh->entity_shapes[entity]];
}

// The entities that other ranks own: those of ranks[r] are entities[starts[r]] to entities[starts[r + 1] - 1].
typedef struct {
  PetscMPIInt num_ranks;
  const PetscMPIInt *ranks;
  const PetscInt *starts, *entities;
} Foreign;

static void MarkGhosts(Space space, const Foreign *foreign) {
  for (PetscInt i = 0; i < foreign->starts[foreign->num_ranks]; i++) {
    const PetscInt entity = foreign->entities[i];
    if (space->entity_starts[entity] < 0) continue;
    space->entity_starts[entity] = GHOST;
    space->ghosts += EntitySize(space, entity);
  }
}

// Also counts each surface's fixed unknowns, into dirichlet_starts.
static void NumberOwned(Space space) {
  Mesh mesh = space->mesh;
  PetscInt next = 0;

  for (PetscInt e = 0; e < mesh->entities; e++) {
    const int32_t mark = space->entity_starts[e];
    if (mark < 0) space->dirichlet_starts[-1 - mark] += EntitySize(space, e);
    if (mark != OWNED) continue;
    space->entity_starts[e] = (int32_t)next;
    next += EntitySize(space, e);
  }
  for (int b = 0; b < mesh->num_blocks; b++) {
    space->inside_starts[b] = next;
    next += mesh->blocks[b].cells * SpaceInsideSize(space, b);
  }
  space->owned = next;
}

static PetscErrorCode NumberGhosts(Space space, const Foreign *foreign) {
  PetscSFNode *roots;
  PetscInt next = 0;

  PetscFunctionBeginUser;
  PetscCall(CopyToLeaves(space->mesh->owners, sizeof(int32_t), space->entity_starts, space->entity_starts));
  PetscCall(PetscMalloc1(space->ghosts, &roots));
  for (PetscMPIInt r = 0; r < foreign->num_ranks; r++)
    for (PetscInt i = foreign->starts[r]; i < foreign->starts[r + 1]; i++) {
      const PetscInt entity = foreign->entities[i], root = space->entity_starts[entity];
      if (root < 0) continue;
      space->entity_starts[entity] = (int32_t)(space->owned + next);
      for (int k = 0; k < EntitySize(space, entity); k++)
        roots[next++] = (PetscSFNode){.rank = foreign->ranks[r], .index = root + k};
    }
  PetscCall(PetscSFCreate(space->mesh->comm, &space->halo));
  PetscCall(
      PetscSFSetGraph(space->halo, space->owned, space->ghosts, NULL, PETSC_OWN_POINTER, roots, PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Fills each surface's range from its end, which leaves its start in dirichlet_starts.
static void NumberFixed(Space space) {
  PetscInt *starts = space->dirichlet_starts;

  starts[0] += space->owned + space->ghosts;
  for (int s = 1; s <= space->num_dirichlet; s++) starts[s] += starts[s - 1];
  space->fixed = space->local_size - space->owned - space->ghosts;
  for (PetscInt e = space->mesh->entities - 1; space->num_dirichlet && e >= 0; e--) {
    const int32_t mark = space->entity_starts[e];
    if (mark >= 0) continue;
    starts[-1 - mark] -= EntitySize(space, e);
    space->entity_starts[e] = (int32_t)starts[-1 - mark];
  }
}

static PetscErrorCode FindSights(Space space) {
  Mesh mesh = space->mesh;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells, &space->dirichlet_sights));
  for (int s = 0; s < space->num_dirichlet; s++) {
    for (PetscInt f = 0; f < space->dirichlet[s]->count; f++) {
      const Facet facet = space->dirichlet[s]->facets[f];
      const CellBlock *block = &mesh->blocks[facet.block];
      for (int e = 0; e <= facet.entity && !GroupHasImage(space->dirichlet[s], f); e++) {
        const bool holds = space->entity_starts[CellGetEntities(block, facet.cell)[e]] == -1 - s;
        if (holds && EntityLiesIn(CurlewShapeGetCell(block->shape), e, facet.entity))
          space->dirichlet_sights[block->first_cell + facet.cell] |= 1U << e;
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceNumberUnknowns(Space space) {
  Mesh mesh = space->mesh;
  Foreign foreign;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc3(mesh->entities, &space->entity_starts, mesh->num_blocks, &space->inside_starts,
                         space->num_dirichlet + 1, &space->dirichlet_starts));
  PetscCall(PetscSFSetUp(mesh->owners));
  PetscCall(
      PetscSFGetRootRanks(mesh->owners, &foreign.num_ranks, &foreign.ranks, &foreign.starts, &foreign.entities, NULL));
  PetscCall(MarkFixed(space));
  if (mesh->periodicity != NOT_PERIODIC) PetscCall(FindSights(space));
  MarkGhosts(space, &foreign);
  NumberOwned(space);
  PetscCall(NumberGhosts(space, &foreign));
  NumberFixed(space);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Its leaves are the unknowns from `first` on whose entities other ranks own.
static PetscErrorCode CreateCopies(Space space, PetscInt first, PetscSF *copies) {
  Mesh mesh = space->mesh;
  const PetscInt *entities, most = space->ghosts + space->fixed;
  const PetscSFNode *owners;
  PetscInt foreign, count = 0, *leaves;
  PetscSFNode *roots;
  int32_t *starts;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc3(mesh->entities, &starts, most, &leaves, most, &roots));
  PetscCall(PetscArraycpy(starts, space->entity_starts, mesh->entities));
  PetscCall(CopyToLeaves(mesh->owners, sizeof *starts, starts, starts));
  PetscCall(PetscSFGetGraph(mesh->owners, NULL, &foreign, &entities, &owners));
  for (PetscInt i = 0; i < foreign; i++) {
    const PetscInt entity = entities ? entities[i] : i;
    for (int k = 0; k < EntitySize(space, entity) && space->entity_starts[entity] >= first; k++, count++) {
      leaves[count] = space->entity_starts[entity] + k;
      roots[count] = (PetscSFNode){.rank = owners[i].rank, .index = starts[entity] + k};
    }
  }
  PetscCall(PetscSFCreate(mesh->comm, copies));
  PetscCall(PetscSFSetGraph(*copies, space->local_size, count, leaves, PETSC_COPY_VALUES, roots, PETSC_COPY_VALUES));
  PetscCall(PetscFree3(starts, leaves, roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewSpaceCopyFromOwners(Space space, double local[]) {
  PetscSF copies;

  PetscFunctionBeginUser;
  PetscCall(CreateCopies(space, 0, &copies));
  PetscCall(CopyToLeaves(copies, sizeof *local, local, local));
  PetscCall(PetscSFDestroy(&copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceShareFixed(Space space, double local[]) {
  PetscSF copies;

  PetscFunctionBeginUser;
  PetscCall(CreateCopies(space, space->dirichlet_starts[0], &copies));
  PetscCall(CombineCopies(copies, MPI_DOUBLE, MPI_MAX, local));
  PetscCall(PetscSFDestroy(&copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}
