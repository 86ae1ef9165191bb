#include "forms/null_space.h"

#include <math.h>

// A user's physics may make anything of beta, so it runs on a constant field. Adds each cell's integrals of v.
static PetscErrorCode AddResponseToConstants(System system, double sums[]) {
  const double ones[MAX_VALUE_SIZE] = {1, 1, 1}, zeros[MAX_DERIVATIVE_SIZE] = {0};
  Discretization discretization = system->discretization;
  Model model = system->model;
  Field fields[NUM_ROLES];
  Physics physics;
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(PetscArraycpy(fields, system->coefficients, NUM_ROLES));
  PetscCall(FieldCreate(discretization, FIELD_UNIFORM, model->value_size, ones, &fields[ROLE_U]));
  PetscCall(FieldCreate(discretization, FIELD_UNIFORM, model->derivative_size, zeros, &fields[ROLE_DU]));
  PetscCall(FieldCreate(discretization, FIELD_INTEGRALS, model->value_size, NULL, &fields[ROLE_V]));
  PetscCall(FieldCreate(discretization, FIELD_BY_POINT, model->derivative_size, NULL, &fields[ROLE_DV]));
  PetscCall(PhysicsCreate(discretization->backend, model, system->options->qfunction, &physics));
  PetscCall(PhysicsCreateOperator(discretization, &physics, fields, &op));
  PetscCall(ApplyToLocalVectors(op, NULL, NULL));
  for (int i = 0; i < model->value_size; i++) PetscCall(FieldAddByCell(fields[ROLE_V], i, system->space->mesh, sums));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(PhysicsDestroy(&physics));
  for (int role = 0; role < NUM_ROLES; role++)
    if (!system->coefficients[role]) PetscCall(FieldDestroy(&fields[role]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Only the term in v sees constants or gradients. Makes conducting[cell] with PetscMalloc.
static PetscErrorCode FindConductingCells(System system, bool **conducting) {
  Mesh mesh = system->space->mesh;
  Field beta = system->coefficients[ROLE_BETA];
  double *sums;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells + 1, conducting));
  if (!system->physics.uses[ROLE_V]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(mesh->cells + 1, &sums));
  if (beta)
    PetscCall(system->options->qfunction ? AddResponseToConstants(system, sums) : FieldAddByCell(beta, 0, mesh, sums));
  for (PetscInt cell = 0; cell < mesh->cells; cell++) (*conducting)[cell] = !beta || sums[cell] != 0;
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemFindConductors(System system, Components *conductors) {
  bool *conducting;

  PetscFunctionBeginUser;
  PetscCall(FindConductingCells(system, &conducting));
  PetscCall(ComponentsCreate(system->space->mesh, conducting, conductors));
  PetscCall(PetscFree(conducting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindFloatingPieces(System system) {
  Mesh mesh = system->space->mesh;
  Components pieces;
  bool *held, *conducting;

  PetscFunctionBeginUser;
  PetscCall(ComponentsCreate(mesh, NULL, &pieces));
  PetscCall(ComponentsFindAnchored(&pieces, system->space, &held));
  for (int p = 0; p < pieces.count; p++) system->anchored &= held[p];
  if (!system->anchored) {
    PetscCall(FindConductingCells(system, &conducting));
    for (PetscInt cell = 0; cell < mesh->cells; cell++) held[pieces.cells[cell]] |= conducting[cell];
    PetscCall(PetscFree(conducting));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, held, pieces.count, MPI_C_BOOL, MPI_LOR, mesh->comm));
  }
  bool *floating = held;
  for (int p = 0; p < pieces.count; p++) system->singular |= floating[p] = !held[p];
  if (system->singular) PetscCall(NodeSetsCreate(&pieces, floating, system->space, &system->floating));
  PetscCall(PetscFree(held));
  PetscCall(ComponentsDestroy(&pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A box is in one piece.
static PetscErrorCode FindConstants(System system, bool reaction) {
  Mesh coarsest = system->space->mesh;
  int fixed = system->space->fixed > 0;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fixed, 1, MPI_INT, MPI_MAX, coarsest->comm));
  system->anchored = fixed;
  while (coarsest->coarser) coarsest = coarsest->coarser;
  if (!coarsest->box || !(fixed || reaction)) PetscCall(FindFloatingPieces(system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemFindNullSpace(System system) {
  const bool reaction = system->physics.uses[ROLE_V] && system->ranges[BETA].least > 0;

  PetscFunctionBeginUser;
  if (system->space->family == CURLEW_HCURL)
    system->singular = !reaction;
  else
    PetscCall(FindConstants(system, reaction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemFixesConstants(System system, Vec local, bool *constant) {
  Space space = system->space;
  Mesh mesh = space->mesh;
  Components pieces;
  const double *values;
  double(*bounds)[2];  // the greatest value, and the least with its sign changed

  PetscFunctionBeginUser;
  PetscCall(ComponentsCreate(mesh, NULL, &pieces));
  const int sets = pieces.count * space->components;
  PetscCall(PetscMalloc1(sets, &bounds));
  for (int s = 0; s < sets; s++) bounds[s][0] = bounds[s][1] = -INFINITY;
  PetscCall(VecGetArrayRead(local, &values));
  for (PetscInt e = 0; e < mesh->entities; e++) {
    const PetscInt start = space->entity_starts[e];
    for (int i = 0; i < space->entity_sizes[mesh->entity_shapes[e]] && start >= space->owned + space->ghosts; i++) {
      double *bound = bounds[pieces.entities[e] * space->components + i % space->components];
      bound[0] = fmax(bound[0], values[start + i]);
      bound[1] = fmax(bound[1], -values[start + i]);
    }
  }
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bounds, 2 * sets, MPI_DOUBLE, MPI_MAX, mesh->comm));
  *constant = true;
  for (int s = 0; s < sets; s++) *constant &= bounds[s][0] <= -bounds[s][1];
  PetscCall(PetscFree(bounds));
  PetscCall(ComponentsDestroy(&pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
