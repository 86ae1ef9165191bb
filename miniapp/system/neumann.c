#include "miniapp/system/neumann.h"

#include <math.h>

#include "miniapp/system/formula.h"
#include "miniapp/system/surface.h"

// The facets of a piece on which no later one, and no Dirichlet data, hold.
static PetscErrorCode SelectHeld(Model model, Mesh mesh, int piece, Group *held) {
  const Group *surface = model->neumann.pieces[piece].group;
  int *taken;

  PetscFunctionBeginUser;
  *held = (Group){.count = 0};
  PetscCall(PetscCalloc1(mesh->entities, &taken));
  for (int c = piece + 1; c < ModelCountConditions(model); c++)
    SurfaceMark(mesh, ModelGetCondition(model, c).piece->group, 1, taken);
  PetscCall(PetscMalloc2(surface->count, &held->facets, surface->count, &held->images));
  for (PetscInt f = 0; f < surface->count; f++) {
    held->facets[held->count] = surface->facets[f];
    held->images[held->count] = GroupHasImage(surface, f);
    held->count += !taken[FacetGetEntity(mesh, surface->facets[f])];
  }
  PetscCall(PetscFree(taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NeumannIntegrate(System system, Vec integrals) {
  const Data *data = &system->model->neumann;
  struct System on_facets = *system;
  Group held;

  PetscFunctionBeginUser;
  for (int p = 0; p < data->count; p++) {
    if (ExpressionsAreZero(data->size, data->pieces[p].value)) continue;
    PetscCall(SelectHeld(system->model, system->space->mesh, p, &held));
    PetscCall(DiscretizationCreateOnFacets(system->discretization, &held, system->discretization->order,
                                           &on_facets.discretization));
    const Formula formula = {data->size, data->pieces[p].value, NULL};
    PetscCall(integrals ? FormulaAddLoad(&on_facets, formula, integrals) : FormulaRequest(&on_facets, formula, NULL));
    PetscCall(DiscretizationDestroy(&on_facets.discretization));
    PetscCall(PetscFree2(held.facets, held.images));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  bool tangential;
  const Components *pieces;
  DataNorms *norms;
} NormTally;

static void AddToNorms(void *context, const SurfacePoint *point, const double values[]) {
  const NormTally *tally = context;
  const double area = point->area / point->sides, across = tally->tangential ? Dot3(values, point->normal) : 0;
  double square = 0;
  for (int d = 0; d < 3; d++) square += PetscSqr(values[d] - across * point->normal[d]);
  tally->norms[tally->pieces->entities[point->facet]].magnitudes += area * sqrt(square);
  tally->norms[tally->pieces->entities[point->facet]].squares += area * square;
}

PetscErrorCode NeumannMeasure(System system, const Components *pieces, DataNorms norms[]) {
  const Data *data = &system->model->neumann;
  NormTally tally = {CurlewFamilyGetInfo(system->space->family)->map == CURLEW_COVARIANT, pieces, norms};
  Group held;

  PetscFunctionBeginUser;
  for (int p = 0; p < data->count; p++) {
    PetscCall(SelectHeld(system->model, pieces->mesh, p, &held));
    PetscCall(SurfaceIntegrate(system, &held, (SurfaceIntegrand){3, data->pieces[p].value, AddToNorms, &tally, NULL}));
    PetscCall(PetscFree2(held.facets, held.images));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, norms, 2 * pieces->count, MPI_DOUBLE, MPI_SUM, pieces->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
