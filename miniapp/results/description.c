// The equation, and the data that hold in each region.
#include "miniapp/results/listing.h"
#include "miniapp/results/results.h"
#include "operators/runtime/threads.h"

// Whether the datum is part of the equation. A source that is derived from a solution belongs to no region.
static bool Counts(System system, Regional which) {
  if (which == SOURCE) return !system->model->derived_source;
  if (system->options->qfunction) return FormUses(system->form, which == ALPHA ? ROLE_ALPHA : ROLE_BETA);
  return !system->model->problem->bake_off;
}

// Makes the array of the values that hold in some cell of the region, or with NULL in the cells of none.
static PetscErrorCode SayValues(System system, const Group *region, Regional which, Listing *listing, json_t **values) {
  const Data *data = &system->model->regional[which];
  const int count = data->count;
  int *found, failed = 0;

  PetscFunctionBeginUser;
  *values = json_array();
  PetscCall(PetscCalloc1(count, &found));
  found[0] = !region || count == 1;
  const PetscInt cells = found[0] ? 0 : region->count;
  PARALLEL_FOR(i, cells, reduction(| : found[:count])) found[DataFindPiece(data, region->cells[i])] = 1;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, count, MPI_INT, MPI_MAX, system->space->mesh->comm));
  for (int p = 0; p < count; p++) {
    if (!found[p]) continue;
    if (json_array_size(*values)) ListingSay(listing, " or ");
    failed |=
        json_array_append_new(*values, ListingSayValue(listing, system->model->graph, data->size, &data->pieces[p]));
  }
  PetscCall(PetscFree(found));
  PetscCheck(!failed, PETSC_COMM_SELF, PETSC_ERR_LIB, "Jansson could not list a region's data");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Counts the cells that are in no region.
static PetscErrorCode CountRest(Mesh mesh, PetscInt64 *cells) {
  PetscInt taken = 0;
  bool *flags;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_regions ? mesh->cells : 0, &flags));
  for (const Group *region = mesh->regions; region < mesh->regions + mesh->num_regions; region++)
    PARALLEL_FOR(i, region->count, reduction(+ : taken)) {
      taken += !flags[region->cells[i]];
      flags[region->cells[i]] = true;
    }
  PetscCall(PetscFree(flags));
  PetscCall(GroupCountMembers(mesh, &(Group){.count = mesh->cells - taken}, cells));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// NULL stands for the rest, which is left out if it has no cells.
static PetscErrorCode AddRegion(System system, const Group *region, Listing *listing) {
  static const char *const keys[] = {[ALPHA] = "alpha", [BETA] = "beta", [SOURCE] = "source"};
  Mesh mesh = system->space->mesh;
  PetscInt64 cells;

  PetscFunctionBeginUser;
  PetscCall(region ? GroupCountMembers(mesh, region, &cells) : CountRest(mesh, &cells));
  if (!region && cells == 0) PetscFunctionReturn(PETSC_SUCCESS);
  json_t *entry = json_pack("{sI}", "cells", (json_int_t)cells);
  if (cells == 0) ListingSay(listing, "no cells");
  for (Regional r = 0; r < NUM_REGIONAL && cells > 0; r++) {
    json_t *values;
    if (!Counts(system, r)) continue;
    ListingSay(listing, "%s%s = ", listing->phrase[0] ? ", " : "", r == SOURCE ? "f" : keys[r]);
    PetscCall(SayValues(system, region, r, listing, &values));
    PetscCheck(!json_object_set_new(entry, keys[r], values), PETSC_COMM_SELF, PETSC_ERR_LIB,
               "Jansson could not describe a region");
  }
  PetscCall(ListingAdd(listing, region, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeRegions(System system, Findings *description) {
  Mesh mesh = system->space->mesh;
  Listing listing = {.key = "coefficients",
                     .heading = "Regions",
                     .preposition = "in",
                     .rest = mesh->num_regions ? "the rest of the mesh" : "the whole mesh"};

  PetscFunctionBeginUser;
  if (!Counts(system, ALPHA) && !Counts(system, BETA) && !Counts(system, SOURCE)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int r = 0; r < mesh->num_regions; r++) PetscCall(AddRegion(system, &mesh->regions[r], &listing));
  PetscCall(AddRegion(system, NULL, &listing));
  PetscCall(ListingFinish(&listing, description));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DescribeEquation(System system, Findings *description) {
  const Options *options = system->options;
  Model model = system->model;
  const char *equation = options->qfunction ? "a(u, v) = (f, v), with a from the QFunction" : model->problem->equation;
  const char *exact = options->exact ? options->exact : "built in";

  PetscFunctionBeginUser;
  PetscCall(FindingsSet(description, "equation", json_string(equation)));
  PetscCall(FindingsWrite(description, "Equation      %s\n", equation));
  if (model->has_exact && !options->benchmark) {
    PetscCall(FindingsSet(description, "exact", json_string(exact)));
    PetscCall(FindingsWrite(description, "              the exact solution is %s%s\n",
                            options->exact ? "that of -exact" : exact, model->derived_source ? ", and gives f" : ""));
  }
  PetscCall(DescribeRegions(system, description));
  PetscFunctionReturn(PETSC_SUCCESS);
}
