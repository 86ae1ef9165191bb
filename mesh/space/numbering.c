// Numbers a space's unknowns entity by entity, and builds its halo.
#include "mesh/facets.h"
#include "mesh/route.h"
#include "mesh/shapes.h"
#include "mesh/space/internal.h"

// Until an entity has its number, entity_starts holds one of these, or -1 - s for Dirichlet surface s.
enum { OWNED = 0, GHOST = INT32_MIN };

// A rank may touch an edge or vertex of a surface without holding any of its facets, so the marks go by the owners.
static PetscErrorCode MarkFixed(Space space) {
  Mesh mesh = space->mesh;
  int32_t *marks = space->entity_starts;

  PetscFunctionBeginUser;
  for (int s = 0; s < space->num_dirichlet; s++) SurfaceMarkEntities(mesh, space->dirichlet[s], NULL, -1 - s, marks);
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

// Moves `next` on by the unknowns of a range of entities: next[0] for those owned, and next[1 + s] for those that
// surface s fixes. The entities take their numbers from it if asked to.
static inline void PassEntities(Space space, PetscCount part, int parts, bool number, PetscInt next[]) {
  const uint8_t *shapes = space->mesh->entity_shapes;
  int32_t *starts = space->entity_starts;
  PetscInt owned = next[0];

  FOR_PART(e, part, parts, space->mesh->entities) {
    const int32_t mark = starts[e];
    const int size = space->entity_sizes[shapes[e]];

    if (mark == OWNED) {
      if (number) starts[e] = (int32_t)owned;
      owned += size;
    } else if (mark != GHOST) {
      if (number) starts[e] = (int32_t)next[-mark];
      next[-mark] += size;
    }
  }
  next[0] = owned;
}

// Turns the parts' counts of one kind into their first numbers, from `first` on. Returns the number after them.
static PetscInt PlaceParts(int parts, size_t stride, PetscInt first, PetscInt counts[]) {
  for (int part = 0; part < parts; part++) {
    first += counts[part * stride];
    counts[part * stride] = first - counts[part * stride];
  }
  return first;
}

static PetscErrorCode NumberOwnedAndFixed(Space space) {
  Mesh mesh = space->mesh;
  const int parts = CountParts(mesh->entities);
  const size_t stride = 1 + space->num_dirichlet + PETSC_LEVEL1_DCACHE_LINESIZE / sizeof(PetscInt);
  PetscInt *next;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(parts * stride, &next));
  PARALLEL_TASKS(part, parts) PassEntities(space, part, parts, false, next + part * stride);
  space->owned = PlaceParts(parts, stride, 0, next);
  for (int b = 0; b < mesh->num_blocks; b++) {
    space->inside_starts[b] = space->owned;
    space->owned += mesh->blocks[b].cells * SpaceInsideSize(space, b);
  }
  space->fixed = space->local_size - space->owned - space->ghosts;
  space->dirichlet_starts[0] = space->owned + space->ghosts;
  for (int s = 0; s < space->num_dirichlet; s++)
    space->dirichlet_starts[s + 1] = PlaceParts(parts, stride, space->dirichlet_starts[s], next + 1 + s);
  PARALLEL_TASKS(part, parts) PassEntities(space, part, parts, true, next + part * stride);
  PetscCall(PetscFree(next));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The owners' numbers arrive in place of this rank's, which fixed entities must get back.
static PetscErrorCode NumberGhosts(Space space, const Foreign *foreign) {
  const PetscInt count = foreign->starts[foreign->num_ranks];
  PetscSFNode *roots;
  PetscInt next = 0;
  int32_t *own;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &own));
  for (PetscInt i = 0; i < count; i++) own[i] = space->entity_starts[foreign->entities[i]];
  PetscCall(CopyToLeaves(space->mesh->owners, sizeof(int32_t), space->entity_starts, space->entity_starts));
  PetscCall(PetscMalloc1(space->ghosts, &roots));
  for (PetscMPIInt r = 0; r < foreign->num_ranks; r++)
    for (PetscInt i = foreign->starts[r]; i < foreign->starts[r + 1]; i++) {
      const PetscInt entity = foreign->entities[i], root = space->entity_starts[entity];

      space->entity_starts[entity] = own[i] == GHOST ? (int32_t)(space->owned + next) : own[i];
      for (int k = 0; own[i] == GHOST && k < EntitySize(space, entity); k++)
        roots[next++] = (PetscSFNode){.rank = foreign->ranks[r], .index = root + k};
    }
  PetscCall(PetscFree(own));
  PetscCall(PetscSFCreate(space->mesh->comm, &space->halo));
  PetscCall(
      PetscSFSetGraph(space->halo, space->owned, space->ghosts, NULL, PETSC_OWN_POINTER, roots, PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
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
  PetscCall(PetscMalloc3(mesh->entities, &space->entity_starts, mesh->num_blocks, &space->inside_starts,
                         space->num_dirichlet + 1, &space->dirichlet_starts));
  ParallelFill(space->entity_starts, OWNED, sizeof(int32_t) * mesh->entities);
  PetscCall(PetscSFSetUp(mesh->owners));
  PetscCall(
      PetscSFGetRootRanks(mesh->owners, &foreign.num_ranks, &foreign.ranks, &foreign.starts, &foreign.entities, NULL));
  PetscCall(MarkFixed(space));
  if (mesh->periodicity != NOT_PERIODIC) PetscCall(FindSights(space));
  MarkGhosts(space, &foreign);
  PetscCall(NumberOwnedAndFixed(space));
  PetscCall(NumberGhosts(space, &foreign));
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
  ParallelCopy(starts, space->entity_starts, sizeof *starts * mesh->entities);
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
