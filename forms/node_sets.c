#include "forms/node_sets.h"

PetscErrorCode NodeSetsCreate(const Components *components, const bool chosen[], Space space, NodeSets *sets) {
  PetscFunctionBeginUser;
  *sets = (NodeSets){space->mesh->comm, components->count * space->components, space->owned, NULL, NULL};
  PetscCall(ComponentsLabelUnknowns(components, space, &sets->labels));
  for (PetscInt i = 0; i < sets->unknowns; i++) {
    const int component = sets->labels[i];
    const bool member = component != NO_COMPONENT && (!chosen || chosen[component]);
    sets->labels[i] = member ? component * space->components + (int)(i % space->components) : NO_COMPONENT;
  }
  PetscCall(PetscCalloc1(sets->count + 1, &sets->sizes));
  PetscCall(NodeSetsAddProducts(sets, NULL, NULL, sets->sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsDestroy(NodeSets *sets) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(sets->labels));
  PetscCall(PetscFree(sets->sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsAddProducts(const NodeSets *sets, Vec a, Vec b, double sums[]) {
  const double *first = NULL, *second = NULL;
  double *own;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(sets->count + 1, &own));
  if (a) PetscCall(VecGetArrayRead(a, &first));
  if (b) PetscCall(VecGetArrayRead(b, &second));
  for (PetscInt i = 0; i < sets->unknowns; i++)
    if (sets->labels[i] != NO_COMPONENT) own[sets->labels[i]] += (first ? first[i] : 1) * (second ? second[i] : 1);
  if (a) PetscCall(VecRestoreArrayRead(a, &first));
  if (b) PetscCall(VecRestoreArrayRead(b, &second));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, own, sets->count, MPI_DOUBLE, MPI_SUM, sets->comm));
  for (int s = 0; s < sets->count; s++) sums[s] += own[s];
  PetscCall(PetscFree(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsRemoveSums(const NodeSets *sets, Vec weights, Vec vector) {
  const double *shares = NULL;
  double *sums, *totals, *values;

  PetscFunctionBeginUser;
  if (!sets->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(sets->count, &sums, sets->count, &totals));
  PetscCall(NodeSetsAddProducts(sets, vector, NULL, sums));
  PetscCall(weights ? NodeSetsAddProducts(sets, weights, NULL, totals)
                    : PetscArraycpy(totals, sets->sizes, sets->count));
  if (weights) PetscCall(VecGetArrayRead(weights, &shares));
  PetscCall(VecGetArray(vector, &values));
  for (PetscInt i = 0; i < sets->unknowns; i++) {
    const int set = sets->labels[i];
    if (set != NO_COMPONENT) values[i] -= sums[set] / totals[set] * (shares ? shares[i] : 1);
  }
  PetscCall(VecRestoreArray(vector, &values));
  if (weights) PetscCall(VecRestoreArrayRead(weights, &shares));
  PetscCall(PetscFree2(sums, totals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeSetsAverage(const NodeSets *sets, const bool zeroed[], Vec vector) {
  double *sums, *values;

  PetscFunctionBeginUser;
  if (!sets->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(sets->count, &sums));
  PetscCall(NodeSetsAddProducts(sets, vector, NULL, sums));
  PetscCall(VecGetArray(vector, &values));
  for (PetscInt i = 0; i < sets->unknowns; i++) {
    const int set = sets->labels[i];
    if (set != NO_COMPONENT) values[i] = zeroed[set] ? 0 : sums[set] / sets->sizes[set];
  }
  PetscCall(VecRestoreArray(vector, &values));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}
