#include "miniapp/system/system.h"

#include <math.h>

#include "miniapp/program/progress.h"
#include "miniapp/system/formula.h"
#include "miniapp/system/linearity.h"

static PetscErrorCode CreateSpace(Model model, Mesh mesh, int degree, Space *space) {
  const Data *dirichlet = &model->dirichlet;
  const Group **surfaces;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(dirichlet->count, &surfaces));
  for (int i = 0; i < dirichlet->count; i++) surfaces[i] = dirichlet->pieces[i].group;
  PetscCall(CurlewSpaceCreate(mesh, model->problem->family, degree, model->problem->components, dirichlet->count,
                              surfaces, space));
  PetscCall(PetscFree(surfaces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateByCell(System system, const Data *data, Field *field) {
  double *numbers;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(data->count, &numbers));
  for (int p = 0; p < data->count; p++) ExpressionIsNumber(system->model->graph, data->pieces[p].value[0], &numbers[p]);
  PetscCall(FormulaSpreadOverCells(system, data, numbers, field));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Stores no more values than the coefficient has, since the kernel reads them in every application.
static PetscErrorCode CreateCoefficient(System system, Regional which, Field *field) {
  Model model = system->model;
  const Data *data = &model->regional[which];
  const Expression whole = which == ALPHA ? model->alpha : model->beta;
  bool by_cell = true;
  FieldSummary range;
  double number;

  PetscFunctionBeginUser;
  for (int p = 0; p < data->count; p++) by_cell &= ExpressionIsNumber(model->graph, data->pieces[p].value[0], NULL);
  if (ExpressionIsNumber(model->graph, whole, &number)) {
    PetscCall(CurlewCoefficientCreateUniform(system->form, 1, &number, field));
  } else if (by_cell) {
    PetscCall(CreateByCell(system, data, field));
  } else {
    PetscCall(FieldCreate(system->discretization, FIELD_BY_POINT, 1, NULL, field));
    PetscCall(FormulaFillField(system, (Formula){1, &whole, NULL}, *field));
  }
  PetscCall(FieldGetRange(*field, &range));
  PetscCheck(isfinite(range.sum), (*field)->comm, PETSC_ERR_USER_INPUT,
             "%s is not finite everywhere; look for a division by zero, or a root or logarithm out of range",
             data->option);
  PetscCheck(which == ALPHA && !model->problem->bake_off ? range.least > 0 : range.least >= 0, (*field)->comm,
             PETSC_ERR_USER_INPUT, "%s must %s, but falls to %g", data->option,
             which == ALPHA ? "be positive" : "not be negative", range.least);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The leanest that fits the coefficients, since a kernel computes all that its QFunction names.
static const char *ChooseBuiltIn(Model model) {
  Terms terms = TERMS_ALL;

  if (model->beta == EXPRESSION_ZERO) terms = model->alpha == EXPRESSION_ONE ? TERMS_UNIT_ALPHA_NO_BETA : TERMS_NO_BETA;
  while (terms > TERMS_ALL && !model->problem->qfunctions[terms]) terms--;
  return model->problem->qfunctions[terms];
}

// Refuses a user's QFunction that would ignore a coefficient that was given, needs a beta which was not, or is not
// linear in u.
static PetscErrorCode CheckUserPhysics(System system) {
  const Options *options = system->options;
  const bool alpha = FormUses(system->form, ROLE_ALPHA), beta = FormUses(system->form, ROLE_BETA);

  PetscFunctionBeginUser;
  PetscCheck((alpha || !options->alpha) && (beta || !options->beta), system->space->mesh->comm, PETSC_ERR_USER_INPUT,
             "%s would ignore -alpha or -beta; give it a parameter of that name", options->qfunction);
  if (beta) PetscCall(ModelCheckBeta(system->model, system->space->mesh, options));
  PetscCall(LinearityCheck(system->form, options->qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The problem's terms. All of them are on cells, and so fuse into one.
static PetscErrorCode AddTerms(System system) {
  const char *path = system->options->qfunction;
  CurlewTerm term = {.built_in = path ? NULL : ChooseBuiltIn(system->model),
                     .coefficients = {{.name = "alpha"}, {.name = "beta"}}};

  PetscFunctionBeginUser;
  if (path) PetscCall(CurlewQFunctionCreate(system->discretization->backend, path, &term.qfunction));
  for (Regional which = ALPHA; which <= BETA; which++)
    PetscCall(CreateCoefficient(system, which, &term.coefficients[which].values));
  PetscCall(CurlewFormAddTerm(system->form, &term));
  for (Regional which = ALPHA; which <= BETA; which++)
    PetscCall(CurlewCoefficientDestroy(&term.coefficients[which].values));
  PetscCall(CurlewQFunctionDestroy(&term.qfunction));
  if (path) PetscCall(CheckUserPhysics(system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateForm(CurlewBackend backend, int q_extra, System system) {
  const int order = system->space->degree + 1 + q_extra;

  PetscFunctionBeginUser;
  PetscCall(CurlewFormCreate(backend, system->space, system->model->problem->rule, order, &system->form));
  system->discretization = system->form->discretization;
  PetscCall(AddTerms(system));
  PetscCall(CurlewFormGetMatrix(system->form, &system->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemCreate(CurlewBackend backend, const Options *options, Mesh mesh, Model model, int q_extra,
                            System *created) {
  System system;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&system));
  *created = system;
  *system = (struct System){.options = options, .model = model};
  CallAnnounced("numbering the unknowns", CreateSpace(model, mesh, options->degree, &system->space));
  CallAnnounced("building the operator", CreateForm(backend, q_extra, system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SystemDestroy(System *system) {
  PetscFunctionBeginUser;
  if (!*system) PetscFunctionReturn(PETSC_SUCCESS);
  for (int r = 0; r < NUM_REGIONAL; r++) PetscCall(CurlewCoefficientDestroy(&(*system)->pieces[r]));
  PetscCall(CurlewFormDestroy(&(*system)->form));
  PetscCall(CurlewSpaceDestroy(&(*system)->space));
  PetscCall(PetscFree(*system));
  PetscFunctionReturn(PETSC_SUCCESS);
}
