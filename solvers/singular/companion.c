#include "solvers/singular/companion.h"

#include "miniapp/solver/krylov.h"

static PetscErrorCode CreateSystem(System first, Companion *companion) {
  const int q_extra = first->discretization->order - companion->options.degree - 1;

  PetscFunctionBeginUser;
  PetscCall(SystemCreate(first->discretization->backend, &companion->options, first->space->mesh, &companion->model,
                         first->options->degree == companion->options.degree ? q_extra : 0, &companion->system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CompanionCreatePoisson(System first, bool multigrid, Companion *companion) {
  const int dim = first->model->dim;

  PetscFunctionBeginUser;
  *companion = (Companion){.model = {.dim = dim, .value_size = 1, .derivative_size = dim, .alpha = EXPRESSION_ONE},
                           .options = *first->options,
                           .multigrid = multigrid};
  companion->options.qfunction = NULL;
  companion->model.dirichlet = first->model->dirichlet;
  PetscCall(ProblemFind("poisson", &companion->model.problem));
  PetscCall(CreateSystem(first, companion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CompanionCreateTame(System first, int degree, bool multigrid, Companion *companion) {
  const Data *given = &first->model->regional[BETA];
  Model model = &companion->model;
  Graph graph = first->model->graph;
  const Expression tame = ExpressionNumber(graph, 100 / PetscSqr(MeshGetDiameter(first->space->mesh)));
  Data *beta = &model->regional[BETA];

  PetscFunctionBeginUser;
  *companion = (Companion){.model = *first->model, .options = *first->options, .multigrid = multigrid};
  companion->options.degree = degree;
  model->alpha = EXPRESSION_ONE;
  *beta = (Data){.option = given->option, .size = 1};
  for (const Piece *piece = given->pieces; piece < given->pieces + given->count; piece++) {
    const Expression zero = ExpressionEqual(graph, piece->value[0], EXPRESSION_ZERO);
    PetscCall(DataAppend(beta, piece->group, (Expression[]){ExpressionIf(graph, zero, EXPRESSION_ZERO, tame)}));
  }
  DataSelect(beta, graph, ExpressionVariable(graph, VARIABLE_PIECE + BETA), &model->beta);
  PetscCall(CreateSystem(first, companion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CompanionDestroy(Companion *companion) {
  PetscFunctionBeginUser;
  PetscCall(KSPDestroy(&companion->ksp));
  PetscCall(SystemDestroy(&companion->system));
  PetscCall(DataDestroy(&companion->model.regional[BETA]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CompanionGetSolver(Companion *companion, KSP *ksp) {
  System system = companion->system;
  PetscOptions none;

  PetscFunctionBeginUser;
  if (!companion->ksp) {
    PetscCall(PetscOptionsCreate(&none));
    PetscCall(PetscOptionsPush(none));
    PetscCall(KrylovCreate(system->space->mesh->comm, system->discretization->backend,
                           companion->multigrid ? PCCURLEWMG : PCJACOBI, &companion->ksp));
    PetscCall(KrylovBuild(companion->ksp, system));
    PetscCall(PetscOptionsPop());
    PetscCall(PetscOptionsDestroy(&none));
  }
  *ksp = companion->ksp;
  PetscFunctionReturn(PETSC_SUCCESS);
}
