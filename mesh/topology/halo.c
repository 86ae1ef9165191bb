// Moves the cells that share an entity with another rank to the end of their sets, so that the others can run while a
// halo is on its way. Of those, the ones that touch another rank's entities come last. Entities keep their numbers.
#include "mesh/topology/topology.h"

typedef enum { UNSHARED, OWN_AND_SHARED, FOREIGN, HOLDINGS } Holding;

static PetscErrorCode ListHoldings(PetscSF owners, uint8_t **holdings) {
  const PetscInt *leaves, *offsets, *roots;
  PetscInt entities, num_leaves;
  PetscMPIInt users;

  PetscFunctionBeginUser;
  PetscCall(PetscSFSetUp(owners));
  PetscCall(PetscSFGetGraph(owners, &entities, &num_leaves, &leaves, NULL));
  PetscCall(PetscSFGetLeafRanks(owners, &users, NULL, &offsets, &roots));
  PetscCall(PetscCalloc1(entities, holdings));
  for (PetscInt i = 0; users && i < offsets[users]; i++) (*holdings)[roots[i]] = OWN_AND_SHARED;
  for (PetscInt i = 0; i < num_leaves; i++) (*holdings)[leaves ? leaves[i] : i] = FOREIGN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Sets each cell's new place in its set, and returns the first place of those that go last.
static PetscInt ChoosePlaces(const CellSet *set, const uint8_t holdings[], int32_t places[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const int size = reference->first[reference->dim];
  const int32_t *entities = set->entities;
  int32_t counts[HOLDINGS] = {0};

  for (PetscInt c = 0; c < set->cells; c++, entities += size) {
    places[c] = UNSHARED;
    for (int e = 0; e < size; e++) places[c] = PetscMax(places[c], holdings[entities[e]]);
    counts[places[c]]++;
  }
  int32_t next[HOLDINGS] = {0, counts[UNSHARED], counts[UNSHARED] + counts[OWN_AND_SHARED]};
  for (PetscInt c = 0; c < set->cells; c++) places[c] = next[places[c]]++;
  return counts[UNSHARED];
}

// Only the rows that go last are held aside, since a second copy of the nodes would set the peak of memory.
static PetscErrorCode MoveRows(Column column, PetscInt cells, PetscInt inner, const int32_t places[]) {
  const size_t bytes = column.bytes;
  char *rows = *column.array, *held;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc((cells - inner) * bytes, &held));
  for (PetscInt c = 0; c < cells; c++) {
    memmove(places[c] < inner ? rows + places[c] * bytes : held + (places[c] - inner) * bytes, rows + c * bytes, bytes);
  }
  PetscCall(PetscMemcpy(rows + inner * bytes, held, (cells - inner) * bytes));
  PetscCall(PetscFree(held));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyPutHaloLast(PetscSF owners, CellList *list) {
  int32_t *places, first = 0;
  uint8_t *holdings;

  PetscFunctionBeginUser;
  PetscCall(ListHoldings(owners, &holdings));
  PetscCall(PetscMalloc1(CellListCount(list), &places));
  for (int s = 0; s < list->num_sets; s++) {
    CellSet *set = &list->sets[s];
    const PetscInt inner = ChoosePlaces(set, holdings, places + first);
    Column columns[MAX_COLUMNS];
    const int count = CellSetGetColumns(set, columns);

    for (int k = 0; k < count; k++) PetscCall(MoveRows(columns[k], set->cells, inner, places + first));
    for (PetscInt c = 0; c < set->cells; c++) places[first + c] += first;
    first += (int32_t)set->cells;
  }
  PARALLEL_FOR(m, list->num_members) list->members[m].cell = places[list->members[m].cell];
  PetscCall(PetscFree(places));
  PetscCall(PetscFree(holdings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
