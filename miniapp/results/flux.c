#include "miniapp/results/flux.h"

#include <math.h>

#include "miniapp/results/groups.h"
#include "miniapp/solver/surface.h"

static bool IsDirected(const Piece *piece, int dim) {
  return !ExpressionsAreZero(dim, piece->value);
}

static bool IsDirichlet(Model model, const Group *surface) {
  for (int p = 0; p < model->dirichlet.count; p++) {
    if (model->dirichlet.pieces[p].group == surface) return true;
  }
  return false;
}

enum { SUM_FLUX, SUM_GRAZING, NUM_SUMS };

typedef struct {
  bool directed;
  int *sides;
  double sums[NUM_SUMS];
} Tally;

// The values are the direction, and the derivative's factor. With a direction the two sides of a facet are averaged.
static void AddPoint(void *context, const SurfacePoint *point, const double values[]) {
  const double least_cosine = 1e-6, along = Dot3(values, point->normal);
  Tally *tally = context;
  const double weight = tally->directed ? copysign(point->area, along) / tally->sides[point->facet] : point->area;
  tally->sums[SUM_FLUX] += weight * values[3] * Dot3(point->sample->du, point->normal);
  tally->sums[SUM_GRAZING] += tally->directed && !(fabs(along) > least_cosine * sqrt(Dot3(values, values)));
}

static PetscErrorCode Integrate(System system, const Piece *piece, const double local[], double *flux) {
  Model model = system->model;
  Mesh mesh = system->space->mesh;
  const Expression expressions[] = {piece->value[0], piece->value[1], piece->value[2],
                                    model->problem->family == CURLEW_H1 ? model->alpha : EXPRESSION_ONE};
  Tally tally = {.directed = IsDirected(piece, mesh->dim)};
  const SurfaceIntegrand integrand = {
      .size = 4, .expressions = expressions, .visit = AddPoint, .context = &tally, .solution = local};

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->entities, &tally.sides));
  PetscCall(SurfaceCountSides(mesh, piece->group, tally.sides));
  PetscCall(SurfaceIntegrate(system->space, model, piece->group, system->discretization->order, integrand));
  PetscCall(PetscFree(tally.sides));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tally.sums, NUM_SUMS, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscCheck(tally.sums[SUM_GRAZING] == 0, mesh->comm, PETSC_ERR_USER_INPUT,
             "-flux: the direction for '%s' lies along that surface in places; give one that crosses it everywhere",
             LabelOf(piece->group).text);
  *flux = tally.sums[SUM_FLUX];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Outward from both sides, the fluxes through an inner surface would cancel, unless it is a conductor.
static PetscErrorCode CheckSurface(System system, const Piece *piece) {
  Model model = system->model;
  Mesh mesh = system->space->mesh;
  int *sides, inner = 0;
  double unused;

  PetscFunctionBeginUser;
  PetscCall(GroupCheckFacets(mesh, "-flux", piece->group));
  if (IsDirected(piece, mesh->dim)) PetscCall(Integrate(system, piece, NULL, &unused));  // tries the direction
  if (IsDirected(piece, mesh->dim) || (model->problem->family == CURLEW_H1 && IsDirichlet(model, piece->group)))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(mesh->entities, &sides));
  PetscCall(SurfaceCountSides(mesh, piece->group, sides));
  for (PetscInt e = 0; e < mesh->entities; e++) inner |= sides[e] > 1;
  PetscCall(PetscFree(sides));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &inner, 1, MPI_INT, MPI_MAX, mesh->comm));
  const Label label = LabelOf(piece->group);
  PetscCheck(!inner, mesh->comm, PETSC_ERR_USER_INPUT,
             "The surface '%s' lies inside the mesh, so its flux needs a direction, as in -flux '%s=[1,0%s]'",
             label.text, label.text, mesh->dim == 3 ? ",0" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FluxCheck(System system) {
  Model model = system->model;
  Mesh mesh = system->space->mesh;
  const bool defined =
      model->problem->family == CURLEW_H1 ? !model->problem->bake_off && !system->options->qfunction : mesh->dim == 3;

  PetscFunctionBeginUser;
  PetscCheck(defined || model->flux.count == 0, mesh->comm, PETSC_ERR_USER_INPUT,
             "-flux is defined for poisson without -qfunction, and for maxwell in 3D; leave it out");
  for (int p = 0; p < model->flux.count; p++) PetscCall(CheckSurface(system, &model->flux.pieces[p]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FluxMeasure(System system, const double local[], Findings *findings) {
  const Data *surfaces = &system->model->flux;

  PetscFunctionBeginUser;
  for (int p = 0; p < surfaces->count; p++) {
    const Group *surface = surfaces->pieces[p].group;
    double flux;
    PetscCall(Integrate(system, &surfaces->pieces[p], local, &flux));
    PetscCall(FindingsWrite(findings, "%-14s%.8g through %s\n", p ? "" : "Flux", flux, LabelOf(surface).text));
    PetscCall(FindingsAppend(findings, "fluxes", GroupDescribe(surface, "flux", flux)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
