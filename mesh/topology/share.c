// Finds the entities that ranks share. Only those on the surface of a rank's cells can be; each of them is announced to
// a rank that its vertices determine, which so meets all who have it and picks the owner.
#include "mesh/route.h"
#include "mesh/topology/topology.h"

#include <petscbt.h>  // must follow petscsys.h

// Vertices that are near each other meet on the same rank, so that each rank talks to few, however many there are.
// Those of a box go by tiles of its lattice, and others by runs of ids.
static PetscMPIInt ChooseHost(const CellList *list, PetscInt64 id, PetscMPIInt ranks) {
  const int run = 1024, tile = list->dim == 3 ? 16 : 256;
  const PetscInt64 *sizes = list->lattice;

  if (!sizes[0]) return (PetscMPIInt)(id / run % ranks);
  const PetscInt64 x = id % sizes[0], y = id / sizes[0] % sizes[1], z = id / sizes[0] / sizes[1];
  return (PetscMPIInt)(HashId(x / tile + sizes[0] * (y / tile + sizes[1] * (z / tile))) % ranks);
}

typedef struct {
  EntityKey key;
  PetscSFNode holder;
  PetscInt cell, arrival;
  bool borrows;
} Candidate;

typedef struct {
  PetscMPIInt rank;
  PetscBT listed, borrowed;  // by entity; the second are no local cell's own
  PetscInt count;
  PetscCount capacity;
  Candidate *candidates;
} CandidateList;

// `number` is the cell's in the whole mesh.
static PetscErrorCode Announce(CandidateList *lister, const CellSet *set, PetscInt cell, PetscInt number, int e,
                               int32_t entity) {
  PetscFunctionBeginUser;
  if (PetscBTLookupSet(lister->listed, entity)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GrowArray(lister->count, sizeof(Candidate), &lister->capacity, &lister->candidates));
  lister->candidates[lister->count++] = (Candidate){.key = EntityKeyOfCell(set, cell, e),
                                                    .holder = {.rank = lister->rank, .index = entity},
                                                    .cell = number,
                                                    .borrows = PetscBTLookup(lister->borrowed, entity)};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindBorrowed(const CellList *list, PetscBT borrowed) {
  bool any = false;

  PetscFunctionBeginUser;
  for (int s = 0; s < list->num_sets; s++) any |= list->sets[s].constrained;
  for (PetscInt e = 0; any && e < list->topology.entities; e++) PetscCall(PetscBTSet(borrowed, e));
  for (int s = 0; any && s < list->num_sets; s++) {
    const CellSet *set = &list->sets[s];
    const int32_t *own = set->constrained ? set->own_entities : set->entities;
    const size_t count = (size_t)set->cells * CurlewShapeGetCell(set->shape)->first[list->dim];

    for (size_t i = 0; i < count; i++) PetscCall(PetscBTClear(borrowed, own[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where cells of two sizes meet, the uses of facets do not show the rank's surface, so everything is announced.
static PetscErrorCode AnnounceConstrained(CandidateList *lister, const CellSet *set, PetscInt first_cell) {
  const int32_t *own = set->own_entities, *entities = set->entities;
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  CellSet parents = *set;

  PetscFunctionBeginUser;
  parents.vertices = set->parent_vertices;
  for (PetscInt c = 0; c < set->cells; c++)
    for (int e = 0; e < reference->first[reference->dim]; e++) {
      PetscCall(Announce(lister, set, c, first_cell + c, e, *own++));
      PetscCall(Announce(lister, &parents, c, first_cell + c, e, *entities++));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListCandidates(const CellList *list, PetscInt first_cell, CandidateList *lister) {
  Group surface;

  PetscFunctionBeginUser;
  PetscCall(PetscBTCreate(list->topology.entities, &lister->listed));
  PetscCall(PetscBTCreate(list->topology.entities, &lister->borrowed));
  PetscCall(FindBorrowed(list, lister->borrowed));
  for (PetscInt s = 0, first = first_cell; s < list->num_sets; first += list->sets[s++].cells) {
    if (list->sets[s].constrained) PetscCall(AnnounceConstrained(lister, &list->sets[s], first));
  }
  PetscCall(CellListFindBoundary(list, list->topology.uses, &surface));
  for (PetscInt f = 0; f < surface.count; f++) {
    const FacetWalk walk = FacetWalkAt(list, surface.facets[f]);

    for (int e = 0; e <= walk.side; e++) {
      if (!EntityLiesIn(walk.reference, e, walk.side)) continue;
      PetscCall(
          Announce(lister, &list->sets[walk.set], walk.cell_in_set, first_cell + walk.cell, e, walk.cell_entities[e]));
    }
  }
  PetscCall(PetscFree(surface.facets));
  PetscCall(PetscBTDestroy(&lister->listed));
  PetscCall(PetscBTDestroy(&lister->borrowed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareCandidates(const void *a, const void *b) {
  const Candidate *left = a, *right = b;
  const int by_key = EntityKeyCompare(a, b);

  if (by_key) return by_key;
  return left->borrows != right->borrows ? left->borrows - right->borrows
                                         : (int)(left->holder.rank - right->holder.rank);
}

// A hash picks the owner, so that each holder gets an equal share. Those that only borrow get none. An entity
// with one holder is answered with NO_ENTITY.
static void Judge(PetscInt count, Candidate met[], SharedEntity replies[]) {
  for (PetscInt i = 0; i < count; i++) met[i].arrival = i;
  if (count > 0) qsort(met, count, sizeof *met, CompareCandidates);
  for (PetscInt start = 0, holders; start < count; start += holders) {
    const Candidate *same = met + start;

    holders = 1;
    while (start + holders < count && EntityKeyCompare(same, same + holders) == 0) holders++;
    PetscInt eligible = holders;
    while (eligible > 1 && same[eligible - 1].borrows) eligible--;
    const PetscSFNode owner = same[HashId(same->key.ids[0]) % eligible].holder;
    for (PetscInt i = 0; i < holders; i++) {
      const PetscInt entity = holders > 1 ? same[i].holder.index : NO_ENTITY;
      replies[same[i].arrival] = (SharedEntity){entity, owner, same[i].cell, same[holders - 1 - i].cell};
    }
  }
}

static PetscErrorCode Meet(MPI_Comm comm, const CellList *list, CandidateList *lister, SharedEntity answers[]) {
  PetscMPIInt size, *hosts;
  SharedEntity *replies;
  PetscInt received;
  PetscSF route;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc1(lister->count, &hosts));
  for (PetscInt i = 0; i < lister->count; i++) hosts[i] = ChooseHost(list, lister->candidates[i].key.ids[0], size);
  PetscCall(RouteCreate(comm, lister->count, hosts, &received, &route));
  PetscCall(PetscFree(hosts));
  PetscCall(RouteSend(route, sizeof(Candidate), &lister->candidates));
  PetscCall(PetscMalloc1(received, &replies));
  Judge(received, lister->candidates, replies);
  PetscCall(CopyToLeaves(route, sizeof *replies, replies, answers));
  PetscCall(PetscFree(replies));
  PetscCall(PetscSFDestroy(&route));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyShare(MPI_Comm comm, const CellList *list, PetscInt first_cell, PetscInt *count,
                             SharedEntity **shared) {
  CandidateList lister = {0};
  PetscMPIInt size;

  PetscFunctionBeginUser;
  *count = 0;
  *shared = NULL;
  PetscCallMPI(MPI_Comm_rank(comm, &lister.rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ListCandidates(list, first_cell, &lister));
  PetscCall(PetscMalloc1(lister.count, shared));
  PetscCall(Meet(comm, list, &lister, *shared));
  PetscCall(PetscFree(lister.candidates));
  for (PetscInt i = 0; i < lister.count; i++) {
    SharedEntity answer = (*shared)[i];

    if (answer.entity == NO_ENTITY) continue;
    const bool facet = CurlewShapeGetCell(list->topology.shapes[answer.entity])->dim == list->dim - 1;
    list->topology.uses[answer.entity] += facet;
    if (!facet) answer.neighbour = -1;
    (*shared)[(*count)++] = answer;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
