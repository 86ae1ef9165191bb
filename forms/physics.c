#include "forms/physics.h"

#include "miniapp/system/linearity.h"

extern const char *const curlew_qfunctions[];  // the names and texts of qfunctions/

static const char *const role_names[][NUM_ROLES] = {
    [CURLEW_H1] = {"u", "grad_u", "x", "alpha", "beta", "v", "grad_v"},
    [CURLEW_HCURL] = {"u", "curl_u", "x", "alpha", "beta", "v", "curl_v"}};

// Gives NUM_ROLES for a name that has none.
static Role FindRole(Model model, const char name[]) {
  Role role = 0;
  while (role < NUM_ROLES && strcmp(name, role_names[model->problem->family][role]) != 0) role++;
  return role;
}

PetscErrorCode QFunctionCreateBuiltIn(CurlewBackend backend, const char name[], CurlewQFunction *qfunction) {
  const char *const *file = curlew_qfunctions;

  PetscFunctionBeginUser;
  while (*file && strcmp(*file, name) != 0) file += 2;
  PetscCheck(*file, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s is not built in", name);
  PetscCall(CurlewQFunctionCreateFromSource(backend, file[0], file[1], qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBuiltIn(CurlewBackend backend, Model model, CurlewQFunction *qfunction) {
  Terms terms = TERMS_ALL;

  PetscFunctionBeginUser;
  if (model->beta == EXPRESSION_ZERO) terms = model->alpha == EXPRESSION_ONE ? TERMS_UNIT_ALPHA_NO_BETA : TERMS_NO_BETA;
  while (terms > TERMS_ALL && !model->problem->qfunctions[terms]) terms--;
  PetscCall(QFunctionCreateBuiltIn(backend, model->problem->qfunctions[terms], qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindRoles(Model model, const char file[], Physics *physics) {
  const char *const *names = role_names[model->problem->family];
  const CurlewParameter *parameters;
  int count;

  PetscFunctionBeginUser;
  PetscCall(CurlewQFunctionGetParameters(physics->qfunction, &count, &parameters));
  for (int i = 0; i < count; i++) {
    const Role role = FindRole(model, parameters[i].name);
    PetscCheck(role < NUM_ROLES && (bool)parameters[i].output == (role >= ROLE_V), PETSC_COMM_SELF,
               PETSC_ERR_USER_INPUT,
               "%s: -problem %s has no %s named %s; its inputs (const) are u, %s, x, alpha and beta, and its outputs v "
               "and %s",
               file, model->problem->name, parameters[i].output ? "output" : "input", parameters[i].name,
               names[ROLE_DU], names[ROLE_DV]);
    physics->uses[role] = true;
  }
  const bool *uses = physics->uses;
  PetscCheck((uses[ROLE_U] || uses[ROLE_DU]) && (uses[ROLE_V] || uses[ROLE_DV]), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "%s: the QFunction must read u or %s, and write v or %s", file, names[ROLE_DU], names[ROLE_DV]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PhysicsCreate(CurlewBackend backend, Model model, const char path[], Physics *physics) {
  PetscFunctionBeginUser;
  *physics = (Physics){.qfunction = NULL};
  PetscCall(path ? CurlewQFunctionCreate(backend, path, &physics->qfunction)
                 : CreateBuiltIn(backend, model, &physics->qfunction));
  PetscCall(CurlewQFunctionDefine(physics->qfunction, "DIM", model->dim));
  PetscCall(CurlewQFunctionDefine(physics->qfunction, "CURL_DIM", model->dim == 3 ? 3 : 1));
  PetscCall(CurlewQFunctionDefine(physics->qfunction, "COMPONENTS", model->problem->components));
  PetscCall(FindRoles(model, path ? path : "built-in physics", physics));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PhysicsDestroy(Physics *physics) {
  PetscFunctionBeginUser;
  PetscCall(CurlewQFunctionDestroy(&physics->qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PhysicsCheck(Discretization discretization, Model model, const Options *options, const Physics *physics,
                            CurlewOperator op) {
  Mesh mesh = discretization->space->mesh;

  PetscFunctionBeginUser;
  PetscCheck((physics->uses[ROLE_ALPHA] || !options->alpha) && (physics->uses[ROLE_BETA] || !options->beta), mesh->comm,
             PETSC_ERR_USER_INPUT, "%s would ignore -alpha or -beta; give it a parameter of that name",
             options->qfunction);
  if (physics->uses[ROLE_BETA]) PetscCall(ModelCheckBeta(model, mesh, options));
  PetscCall(LinearityCheck(discretization, op, options->qfunction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PhysicsCreateOperator(Discretization discretization, const Physics *physics,
                                     Field const fields[NUM_ROLES], CurlewOperator *op) {
  static const CurlewEvaluation evaluations[NUM_ROLES] = {
      [ROLE_DU] = CURLEW_DERIVATIVE, [ROLE_X] = CURLEW_POSITION, [ROLE_DV] = CURLEW_DERIVATIVE};
  Binding bindings[NUM_ROLES];

  PetscFunctionBeginUser;
  for (int role = 0; role < NUM_ROLES; role++) {
    bindings[role] = (Binding){role_names[discretization->space->family][role], evaluations[role], fields[role]};
  }
  PetscCall(BindOperator(discretization, physics->qfunction, NUM_ROLES, bindings, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}
