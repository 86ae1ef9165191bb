#include "miniapp/system/load.h"

#include <math.h>

#include "miniapp/system/formula.h"
#include "miniapp/system/neumann.h"

typedef struct {
  Model model;
  const Expression *value;
} BoundaryData;

static PetscErrorCode EvaluateBoundaryData(void *context, PetscInt count, const double points[], double values[]) {
  const BoundaryData *data = context;
  Model model = data->model;

  PetscFunctionBeginUser;
  PetscCall(ExpressionEvaluate(model->graph, model->value_size, data->value, count, model->dim, points, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The sum of magnitudes over all ranks, which unlike other norms keeps a NaN and cannot underflow.
static PetscErrorCode CheckFinite(MPI_Comm comm, Vec local, const char option[]) {
  double norm;

  PetscFunctionBeginUser;
  PetscCall(VecNorm(local, NORM_1, &norm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, comm));
  PetscCheck(isfinite(norm), comm, PETSC_ERR_USER_INPUT,
             "The data from %s are not finite everywhere; look for a division by zero, or a root or logarithm out of "
             "range",
             option);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LoadSetFixed(System system, Vec local) {
  const Data *dirichlet = &system->model->dirichlet;
  BoundaryData *data;
  CurlewFunction *functions;
  double *values;

  PetscFunctionBeginUser;
  if (DataIsZero(dirichlet)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc2(dirichlet->count, &data, dirichlet->count, &functions));
  for (int i = 0; i < dirichlet->count; i++) {
    data[i] = (BoundaryData){system->model, dirichlet->pieces[i].value};
    functions[i] = (CurlewFunction){EvaluateBoundaryData, &data[i]};
  }
  PetscCall(VecGetArray(local, &values));
  PetscCall(CurlewSpaceInterpolateDirichlet(system->space, functions, values));
  PetscCall(VecRestoreArray(local, &values));
  PetscCall(PetscFree2(data, functions));
  PetscCall(CheckFinite(system->space->mesh->comm, local, dirichlet->option));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// a(exact, v): the physics runs on the exact solution's values at the points.
static PetscErrorCode IntegrateWeakForm(System system, Vec integrals) {
  Model model = system->model;
  const Formula exact[] = {[ROLE_U] = {model->value_size, model->exact, NULL},
                           [ROLE_DU] = {model->derivative_size, model->exact_derivative, NULL}};
  Field fields[NUM_ROLES] = {NULL};
  CurlewOperator op;

  PetscFunctionBeginUser;
  for (Role role = ROLE_U; role <= ROLE_DU; role++) {
    if (FormUses(system->form, role)) PetscCall(FormulaCreateField(system, exact[role], FIELD_BY_POINT, &fields[role]));
  }
  PetscCall(FormCreateOperator(system->form, fields, &op));
  PetscCall(ApplyToLocalVectors(op, NULL, integrals));
  PetscCall(CurlewOperatorDestroy(&op));
  for (Role role = ROLE_U; role <= ROLE_DU; role++) PetscCall(CurlewCoefficientDestroy(&fields[role]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The strong form is unknown for a user's physics, misses the jumps between regions, and after quadrature is not quite
// compatible with a singular operator. The weak form has the exact flux in it already.
PetscErrorCode LoadIntegrate(System system, Vec integrals) {
  Model model = system->model;
  const bool weak = system->options->qfunction || model->regional[ALPHA].count > 1 || system->form->traits.singular;

  PetscFunctionBeginUser;
  if (model->derived_source && weak) {
    PetscCall(IntegrateWeakForm(system, integrals));
  } else if (!ExpressionsAreZero(model->value_size, model->source)) {
    PetscCall(FormulaEvaluate(system, (Formula){model->value_size, model->source, NULL}, NULL, integrals));
  }
  const char *derived_from = system->options->qfunction ? "-exact and -qfunction" : "-exact";
  PetscCall(CheckFinite(system->space->mesh->comm, integrals, system->options->source ? "-source" : derived_from));
  if ((model->derived_source && weak) || DataIsZero(&model->neumann)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(NeumannIntegrate(system, integrals));
  PetscCall(CheckFinite(system->space->mesh->comm, integrals, "-neumann"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LoadCreateElectrode(System system, int piece, Vec *local) {
  const PetscInt *starts = system->space->dirichlet_starts;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(CurlewFormCreateLocalVector(system->form, local));
  PetscCall(VecGetArray(*local, &values));
  for (PetscInt i = starts[piece]; i < starts[piece + 1]; i++) values[i] = 1;
  PetscCall(VecRestoreArray(*local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LoadCreateSource(System system, Vec *source) {
  Vec integrals;

  PetscFunctionBeginUser;
  PetscCall(CurlewFormCreateLocalVector(system->form, &integrals));
  PetscCall(LoadIntegrate(system, integrals));
  PetscCall(MatCreateVecs(system->matrix, NULL, source));
  PetscCall(CurlewFormSumToGlobal(system->form, integrals, *source));
  PetscCall(VecDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
