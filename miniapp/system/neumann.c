#include "miniapp/system/neumann.h"

#include "miniapp/system/surface.h"

typedef struct {
  bool tangential;
  int size;
  int *sides;   // by entity: the two cells of an inner facet each take half
  bool *taken;  // by entity: a later piece, or Dirichlet data, hold there
} Weighting;

static void Weigh(void *context, const SurfacePoint *point, const double values[]) {
  const Weighting *weighting = context;
  const double weight = point->area / weighting->sides[point->facet];
  double *u = point->sample->u;
  for (int i = 0; i < 3; i++) u[i] = i < weighting->size && !weighting->taken[point->facet] ? weight * values[i] : 0;
  const double across = weighting->tangential ? Dot3(u, point->normal) : 0;
  for (int d = 0; d < 3; d++) u[d] -= across * point->normal[d];
}

static void Take(Mesh mesh, const Group *surface, bool taken[]) {
  for (PetscInt f = 0; f < surface->count; f++) taken[FacetGetEntity(mesh, surface->facets[f])] = true;
}

PetscErrorCode NeumannIntegrate(System system, Vec integrals) {
  const Data *data = &system->model->neumann, *dirichlet = &system->model->dirichlet;
  Space space = system->space;
  Mesh mesh = space->mesh;
  Weighting weighting = {.tangential = space->family == CURLEW_HCURL, .size = data->size};
  SurfaceIntegrand integrand = {.size = data->size, .visit = Weigh, .context = &weighting};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(mesh->entities, &weighting.sides, mesh->entities, &weighting.taken));
  for (int p = 0; p < dirichlet->count; p++) Take(mesh, dirichlet->pieces[p].group, weighting.taken);
  PetscCall(VecGetArray(integrals, &integrand.integrals));
  for (int p = data->count - 1; p >= 0; p--) {
    const Group *surface = data->pieces[p].group;
    integrand.expressions = data->pieces[p].value;
    PetscCall(SurfaceCountSides(mesh, surface, weighting.sides));
    PetscCall(SurfaceIntegrate(space, system->model, surface, system->discretization->order, integrand));
    Take(mesh, surface, weighting.taken);
  }
  PetscCall(VecRestoreArray(integrals, &integrand.integrals));
  PetscCall(PetscFree2(weighting.sides, weighting.taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}
