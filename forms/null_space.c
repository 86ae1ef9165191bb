#include "forms/null_space.h"

#include <math.h>

#include "runtime/threads.h"

// A caller's physics may make anything of beta, so it runs on a constant field. Adds each cell's integrals of v.
static PetscErrorCode AddResponseToConstants(Form form, const FormTerm *term, double sums[]) {
  Discretization discretization = form->discretization;
  Space space = form->space;
  const CurlewFamilyInfo *family = CurlewFamilyGetInfo(space->family);
  const int value_size = space->components * family->value_sizes[space->mesh->dim];
  const int derivative_size = space->components * family->derivative_sizes[space->mesh->dim];
  Field fields[NUM_ROLES] = {NULL};
  double *ones, *zeros;
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(value_size, &ones, derivative_size, &zeros));
  for (int i = 0; i < value_size; i++) ones[i] = 1;
  PetscCall(FieldCreate(discretization, FIELD_UNIFORM, value_size, ones, &fields[ROLE_U]));
  PetscCall(FieldCreate(discretization, FIELD_UNIFORM, derivative_size, zeros, &fields[ROLE_DU]));
  PetscCall(FieldCreate(discretization, FIELD_INTEGRALS, value_size, NULL, &fields[ROLE_V]));
  PetscCall(FieldCreate(discretization, FIELD_BY_POINT, derivative_size, NULL, &fields[ROLE_DV]));
  PetscCall(PetscFree2(ones, zeros));
  const FormTerm probe = FormTermRebind(term, fields);
  PetscCall(FormTermCreateOperator(discretization, &probe, &op));
  PetscCall(ShareLocalProducts(op, space->mesh->comm));
  PetscCall(ApplyToLocalVectors(op, NULL, NULL));
  for (int i = 0; i < value_size; i++) PetscCall(FieldAddByCell(fields[ROLE_V], i, space->mesh, sums));
  PetscCall(CurlewOperatorDestroy(&op));
  for (int role = 0; role < NUM_ROLES; role++) PetscCall(CurlewCoefficientDestroy(&fields[role]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Only a term in v sees constants or gradients.
static bool MayConduct(const FormTerm *term) {
  return !term->surface && FormTermUses(term, ROLE_V);
}

// Makes conducting[cell] with PetscMalloc, or gives NULL if some term conducts in all cells.
static PetscErrorCode FindConductingCells(Form form, bool **conducting) {
  const FormTerm *const end = form->terms + form->num_terms;
  Mesh mesh = form->space->mesh;
  double *sums;

  PetscFunctionBeginUser;
  *conducting = NULL;
  for (const FormTerm *term = form->terms; term < end; term++) {
    Field beta = FormTermGetField(term, ROLE_BETA);
    FieldSummary range = {.least = !beta};
    if (beta && term->built_in) PetscCall(FieldGetRange(beta, &range));
    if (MayConduct(term) && range.least > 0) PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscCalloc1(mesh->cells + 1, &sums));
  for (const FormTerm *term = form->terms; term < end; term++)
    if (MayConduct(term))
      PetscCall(term->built_in ? FieldAddByCell(FormTermGetField(term, ROLE_BETA), 0, mesh, sums)
                               : AddResponseToConstants(form, term, sums));
  PetscCall(PetscMalloc1(mesh->cells + 1, conducting));
  PARALLEL_FOR(cell, mesh->cells) (*conducting)[cell] = sums[cell] != 0;
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Adds those of a batch on which gamma is not zero throughout; without a gamma, all.
static PetscErrorCode AddConductingFacets(Discretization traces, int b, Field gamma, Group *conducting) {
  const FacetBatch *batch = &traces->facets.batches[b];
  const PetscCount entries = gamma ? gamma->blocks[b].entries : 1, stride = entries / batch->count;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(entries, &values));
  values[0] = 1;
  if (gamma) PetscCall(CurlewCopy(traces->backend, values, gamma->blocks[b].values, entries * sizeof *values));
  PetscCall(PetscRealloc((conducting->count + batch->count) * sizeof(Facet), &conducting->facets));
  for (PetscInt i = 0; i < batch->count; i++) {
    bool conducts = false;
    for (PetscCount q = 0; q < PetscMax(stride, 1); q++) conducts |= values[i * stride + q] != 0;
    if (conducts)
      conducting->facets[conducting->count++] = (Facet){batch->cells[i], (int16_t)batch->block, (int16_t)batch->entity};
  }
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Makes the group's facets with PetscMalloc.
static PetscErrorCode FindConductingFacets(Form form, Group *conducting) {
  PetscFunctionBeginUser;
  *conducting = (Group){.count = 0};
  for (const FormTerm *term = form->terms; term < form->terms + form->num_terms; term++) {
    Discretization traces;
    if (!term->surface || !FormTermIsReaction(term)) continue;
    PetscCall(FormTermGetDomain(form->discretization, term, &traces));
    for (int b = 0; b < traces->num_blocks; b++)
      PetscCall(AddConductingFacets(traces, b, FormTermGetField(term, ROLE_GAMMA), conducting));
    PetscCall(FormTermRestoreDomain(term, &traces));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormFindConductors(Form form, Components *conductors) {
  bool *conducting;
  Group sheets;

  PetscFunctionBeginUser;
  PetscCall(FindConductingCells(form, &conducting));
  PetscCall(FindConductingFacets(form, &sheets));
  PetscCall(ComponentsCreateWithFacets(form->space->mesh, conducting, &sheets, conductors));
  PetscCall(PetscFree(sheets.facets));
  PetscCall(PetscFree(conducting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindFloatingPieces(Form form) {
  Mesh mesh = form->space->mesh;
  Components pieces, conductors;
  bool *held;

  PetscFunctionBeginUser;
  PetscCall(ComponentsCreate(mesh, NULL, &pieces));
  PetscCall(ComponentsFindAnchored(&pieces, form->space, &held));
  for (int p = 0; p < pieces.count; p++) form->traits.anchored &= held[p];
  if (!form->traits.anchored) {
    PetscCall(FormFindConductors(form, &conductors));
    for (PetscInt e = 0; e < mesh->entities; e++)
      if (conductors.entities[e] != NO_COMPONENT) held[pieces.entities[e]] = true;
    PetscCall(ComponentsDestroy(&conductors));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, held, pieces.count, MPI_C_BOOL, MPI_LOR, mesh->comm));
  }
  bool *floating = held;
  for (int p = 0; p < pieces.count; p++) form->traits.singular |= floating[p] = !held[p];
  if (form->traits.singular)
    PetscCall(NodeSetsCreate(form->discretization->backend, &pieces, floating, form->space, &form->floating));
  PetscCall(PetscFree(held));
  PetscCall(ComponentsDestroy(&pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A box is in one piece.
static PetscErrorCode FindConstants(Form form, bool reaction) {
  Mesh coarsest = form->space->mesh;
  int fixed = form->space->fixed > 0;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fixed, 1, MPI_INT, MPI_MAX, coarsest->comm));
  form->traits.anchored = fixed;
  while (coarsest->coarser) coarsest = coarsest->coarser;
  if (!coarsest->box || !(fixed || reaction)) PetscCall(FindFloatingPieces(form));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormFindNullSpace(Form form) {
  const bool reaction = form->traits.reaction && form->traits.beta.least > 0;

  PetscFunctionBeginUser;
  if (CurlewFamilyGetInfo(form->space->family)->previous)
    form->traits.singular = !reaction;
  else
    PetscCall(FindConstants(form, reaction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FormFixesConstants(Form form, Vec local, bool *constant) {
  Space space = form->space;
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
