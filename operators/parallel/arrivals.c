#include "parallel/arrivals.h"

// Gives each root with leaves a run of places, and sets its entry of `next` to the first.
static PetscErrorCode ListRoots(CurlewBackend backend, PetscSF halo, PetscInt next[], PetscInt *count,
                                OwnerSumArguments *sum) {
  const PetscInt *offsets, *given;
  PetscInt *roots;
  PetscMPIInt senders;
  int *entries, *starts;

  PetscFunctionBeginUser;
  PetscCall(PetscSFGetLeafRanks(halo, &senders, NULL, &offsets, &given));
  *count = senders ? offsets[senders] : 0;
  PetscCall(PetscMalloc3(*count, &roots, *count, &entries, *count + 1, &starts));
  PetscCall(PetscArraycpy(roots, given, *count));
  PetscCall(PetscSortInt(*count, roots));
  for (PetscInt place = 0; place < *count; place++) {
    if (place && roots[place] == roots[place - 1]) continue;
    next[roots[place]] = place;
    entries[sum->count] = (int)roots[place];
    starts[sum->count++] = (int)place;
  }
  starts[sum->count] = (int)*count;
  PetscCall(Upload(backend, entries, sum->count * sizeof *entries, &sum->entries));
  PetscCall(Upload(backend, starts, (sum->count + 1) * sizeof *starts, &sum->starts));
  PetscCall(PetscFree3(roots, entries, starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ArrivalsCreate(CurlewBackend backend, PetscSF halo, Arrivals *arrivals) {
  PetscInt owned, ghosts, count = 0, *next, *ones, *places;
  const PetscSFNode *owners;
  const PetscInt *leaves;
  PetscSFNode *targets;

  PetscFunctionBeginUser;
  PetscCall(PetscSFSetUp(halo));
  PetscCall(PetscSFGetGraph(halo, &owned, &ghosts, &leaves, &owners));
  PetscCall(PetscMalloc3(owned, &next, ghosts, &ones, ghosts, &places));
  PetscCall(ListRoots(backend, halo, next, &count, &arrivals->sum));
  for (PetscInt i = 0; i < ghosts; i++) ones[i] = 1;
  PetscCall(PetscSFFetchAndOpBegin(halo, MPIU_INT, next, ones, places, MPI_SUM));
  PetscCall(PetscSFFetchAndOpEnd(halo, MPIU_INT, next, ones, places, MPI_SUM));
  PetscCall(PetscMalloc1(ghosts, &targets));
  for (PetscInt i = 0; i < ghosts; i++) {
    const PetscInt leaf = leaves ? leaves[i] : i;
    targets[leaf] = (PetscSFNode){owners[i].rank, places[leaf]};
  }
  PetscCall(PetscFree3(next, ones, places));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)halo), &arrivals->sf));
  PetscCall(PetscSFSetGraph(arrivals->sf, count, ghosts, NULL, PETSC_OWN_POINTER, targets, PETSC_OWN_POINTER));
  PetscCall(CurlewAllocate(backend, count * sizeof(double), &arrivals->places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ArrivalsDestroy(CurlewBackend backend, Arrivals *arrivals) {
  PetscFunctionBeginUser;
  PetscCall(PetscSFDestroy(&arrivals->sf));
  PetscCall(CurlewFree(backend, &arrivals->places));
  PetscCall(OwnerSumDestroy(backend, &arrivals->sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}
