#include "miniapp/system/neumann.h"

#include <math.h>

#include "miniapp/system/surface.h"

typedef struct {
  bool tangential;
  int size;
  int *sides;                // by entity: the two cells of an inner facet each take half
  int *taken;                // by entity: a later piece, or Dirichlet data, hold there
  const Components *pieces;  // with the norms to add to, or NULL
  DataNorms *norms;
} Weighting;

static void Weigh(void *context, const SurfacePoint *point, const double values[]) {
  const Weighting *weighting = context;
  const double weight = point->area / weighting->sides[point->facet];
  double *u = point->sample->u;
  for (int i = 0; i < 3; i++) u[i] = i < weighting->size && !weighting->taken[point->facet] ? weight * values[i] : 0;
  const double across = weighting->tangential ? Dot3(u, point->normal) : 0;
  for (int d = 0; d < 3; d++) u[d] -= across * point->normal[d];
  if (!weighting->norms || !(weight > 0)) return;
  DataNorms *norms = &weighting->norms[weighting->pieces->entities[point->facet]];
  norms->magnitudes += sqrt(Dot3(u, u));
  norms->squares += Dot3(u, u) / weight;
}

static PetscErrorCode VisitSurfaces(System system, Weighting weighting, double integrals[]) {
  const Data *data = &system->model->neumann, *dirichlet = &system->model->dirichlet;
  Mesh mesh = system->space->mesh;
  SurfaceIntegrand integrand = {.size = data->size, .visit = Weigh, .context = &weighting};

  PetscFunctionBeginUser;
  integrand.integrals = integrals;
  weighting.tangential = CurlewFamilyGetInfo(system->space->family)->map == CURLEW_COVARIANT;
  weighting.size = data->size;
  PetscCall(PetscCalloc1(mesh->entities, &weighting.taken));
  for (int p = 0; p < dirichlet->count; p++) SurfaceMark(mesh, dirichlet->pieces[p].group, 1, weighting.taken);
  for (int p = data->count - 1; p >= 0; p--) {
    const Group *surface = data->pieces[p].group;
    integrand.expressions = data->pieces[p].value;
    PetscCall(SurfaceCountSides(mesh, surface, &weighting.sides));
    PetscCall(SurfaceIntegrate(system, surface, integrand));
    PetscCall(PetscFree(weighting.sides));
    SurfaceMark(mesh, surface, 1, weighting.taken);
  }
  PetscCall(PetscFree(weighting.taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NeumannIntegrate(System system, Vec integrals) {
  double *values;

  PetscFunctionBeginUser;
  PetscCall(VecGetArray(integrals, &values));
  PetscCall(VisitSurfaces(system, (Weighting){.norms = NULL}, values));
  PetscCall(VecRestoreArray(integrals, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NeumannMeasure(System system, const Components *pieces, DataNorms norms[]) {
  PetscFunctionBeginUser;
  if (DataIsZero(&system->model->neumann)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VisitSurfaces(system, (Weighting){.pieces = pieces, .norms = norms}, NULL));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, norms, 2 * pieces->count, MPI_DOUBLE, MPI_SUM, pieces->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
