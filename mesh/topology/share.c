// Finds the entities that ranks share. Only those on the surface of a rank's cells can be; each of them is announced to
// a rank that its vertices determine, which so meets all who have it and picks the owner.
#include "mesh/route.h"
#include "mesh/topology/topology.h"

#include <petscbt.h>  // must follow petscsys.h

// Runs of vertex ids meet on the same rank, so that each rank talks to few.
enum { RUN = 1024 };

typedef struct {
  EntityKey key;
  PetscSFNode holder;
  PetscInt cell, arrival;
} Candidate;

typedef struct {
  PetscSFNode owner;
  PetscInt holders, neighbour;
} Verdict;

static PetscErrorCode ListCandidates(const CellList *list, const Topology *topology, PetscMPIInt rank,
                                     PetscInt first_cell, PetscInt *count, Candidate **candidates) {
  PetscCount capacity = 0;
  PetscBT listed;

  PetscFunctionBeginUser;
  *count = 0;
  *candidates = NULL;
  PetscCall(PetscBTCreate(topology->entities, &listed));
  for (FacetWalk walk = FacetWalkStart(list, topology); FacetWalkNext(&walk);) {
    if (topology->uses[walk.cell_entities[walk.side]] > 1) continue;
    for (int e = 0; e <= walk.side; e++) {
      const int32_t entity = walk.cell_entities[e];

      if (!EntityLiesIn(walk.reference, e, walk.side) || PetscBTLookupSet(listed, entity)) continue;
      PetscCall(GrowArray(*count, sizeof(Candidate), &capacity, candidates));
      (*candidates)[(*count)++] = (Candidate){.key = EntityKeyOfCell(&list->sets[walk.set], walk.cell_in_set, e),
                                              .holder = {.rank = rank, .index = entity},
                                              .cell = first_cell + walk.cell};
    }
  }
  PetscCall(PetscBTDestroy(&listed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareCandidates(const void *a, const void *b) {
  const int by_key = EntityKeyCompare(a, b);

  return by_key ? by_key : (int)(((const Candidate *)a)->holder.rank - ((const Candidate *)b)->holder.rank);
}

// A hash picks the owner, so that each holder gets an equal share.
static void Judge(PetscInt count, Candidate met[], Verdict verdicts[]) {
  for (PetscInt i = 0; i < count; i++) met[i].arrival = i;
  if (count > 0) qsort(met, count, sizeof *met, CompareCandidates);
  for (PetscInt start = 0, holders; start < count; start += holders) {
    const Candidate *same = met + start;

    holders = 1;
    while (start + holders < count && EntityKeyCompare(same, same + holders) == 0) holders++;
    const PetscSFNode owner = same[HashId(same->key.ids[0]) % holders].holder;
    for (PetscInt i = 0; i < holders; i++) {
      verdicts[same[i].arrival] = (Verdict){owner, holders, same[holders - 1 - i].cell};
    }
  }
}

static PetscErrorCode Meet(MPI_Comm comm, PetscInt count, const Candidate candidates[], Verdict verdicts[]) {
  PetscMPIInt size, *hosts;
  Candidate *met;
  Verdict *replies;
  Route route;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc1(count, &hosts));
  for (PetscInt i = 0; i < count; i++) hosts[i] = (PetscMPIInt)(candidates[i].key.ids[0] / RUN % size);
  PetscCall(RouteCreate(comm, count, hosts, &route));
  PetscCall(PetscFree(hosts));
  PetscCall(PetscMalloc1(count, &met));
  PetscCall(PetscArraycpy(met, candidates, count));
  PetscCall(RouteSend(&route, sizeof *met, &met));
  PetscCall(PetscMalloc1(route.received, &replies));
  Judge(route.received, met, replies);
  PetscCall(RouteReply(&route, sizeof *replies, replies, verdicts));
  PetscCall(PetscFree(replies));
  PetscCall(PetscFree(met));
  PetscCall(RouteDestroy(&route));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareShared(const void *a, const void *b) {
  return (int)(((const SharedEntity *)a)->entity - ((const SharedEntity *)b)->entity);
}

PetscErrorCode TopologyShare(MPI_Comm comm, const CellList *list, Topology *topology, PetscInt first_cell,
                             PetscInt *count, SharedEntity **shared) {
  PetscMPIInt rank, size;
  PetscInt num_candidates;
  Candidate *candidates;
  Verdict *verdicts;

  PetscFunctionBeginUser;
  *count = 0;
  *shared = NULL;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ListCandidates(list, topology, rank, first_cell, &num_candidates, &candidates));
  PetscCall(PetscMalloc1(num_candidates, &verdicts));
  PetscCall(Meet(comm, num_candidates, candidates, verdicts));
  PetscCall(PetscMalloc1(num_candidates, shared));
  for (PetscInt i = 0; i < num_candidates; i++) {
    if (verdicts[i].holders == 1) continue;
    const PetscInt entity = candidates[i].holder.index;
    const bool facet = CurlewShapeGetCell(topology->shapes[entity])->dim == list->dim - 1;
    topology->uses[entity] += facet;
    (*shared)[(*count)++] =
        (SharedEntity){entity, verdicts[i].owner, candidates[i].cell - first_cell, facet ? verdicts[i].neighbour : -1};
  }
  if (*count > 0) qsort(*shared, *count, sizeof **shared, CompareShared);
  PetscCall(PetscFree(verdicts));
  PetscCall(PetscFree(candidates));
  PetscFunctionReturn(PETSC_SUCCESS);
}
