// Moves the cells that touch another rank's entities to the end of their sets, so that the others can run while a halo
// is on its way. Entities keep their numbers.
#include "mesh/topology/topology.h"

#include <petscbt.h>  // must follow petscsys.h

static PetscErrorCode FlagForeign(PetscSF owners, PetscBT *foreign) {
  const PetscInt *leaves;
  PetscInt entities, num_leaves;

  PetscFunctionBeginUser;
  PetscCall(PetscSFGetGraph(owners, &entities, &num_leaves, &leaves, NULL));
  PetscCall(PetscBTCreate(entities, foreign));
  for (PetscInt i = 0; i < num_leaves; i++) PetscCall(PetscBTSet(*foreign, leaves ? leaves[i] : i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Sets each cell's new place in its set, and returns the first place of those that go last.
static PetscInt ChoosePlaces(const CellSet *set, PetscBT foreign, int32_t places[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const int32_t *entities = set->entities;
  int32_t inner = 0;

  for (PetscInt c = 0; c < set->cells; c++) {
    bool touches = false;

    for (int e = 0; e < reference->first[reference->dim]; e++) touches |= PetscBTLookup(foreign, *entities++);
    places[c] = touches ? -1 : inner++;
  }
  for (int32_t c = 0, next = inner; c < set->cells; c++) {
    if (places[c] < 0) places[c] = next++;
  }
  return inner;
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
  PetscBT foreign;

  PetscFunctionBeginUser;
  PetscCall(FlagForeign(owners, &foreign));
  PetscCall(PetscMalloc1(CellListCount(list), &places));
  for (int s = 0; s < list->num_sets; s++) {
    CellSet *set = &list->sets[s];
    const PetscInt inner = ChoosePlaces(set, foreign, places + first);
    Column columns[MAX_COLUMNS];
    const int count = CellSetGetColumns(set, columns);

    for (int k = 0; k < count; k++) PetscCall(MoveRows(columns[k], set->cells, inner, places + first));
    for (PetscInt c = 0; c < set->cells; c++) places[first + c] += first;
    first += (int32_t)set->cells;
  }
  PARALLEL_FOR(m, list->num_members) list->members[m].cell = places[list->members[m].cell];
  PetscCall(PetscFree(places));
  PetscCall(PetscBTDestroy(&foreign));
  PetscFunctionReturn(PETSC_SUCCESS);
}
