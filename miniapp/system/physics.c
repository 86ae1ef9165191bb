#include "miniapp/system/physics.h"

#include <math.h>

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

// Three samples of each parameter, at one place: the solution in the third is a combination of the first two.
enum { SAMPLES = 3 };
typedef double Samples[NUM_ROLES][MAX_DERIVATIVE_SIZE][SAMPLES];

static double Combination(const double samples[SAMPLES]) {
  return 2 * samples[0] - 3 * samples[1];
}

static void ChooseSamples(Mesh mesh, Samples samples) {
  for (int i = 0; i < MAX_DERIVATIVE_SIZE; i++) {
    for (int s = 0; s < SAMPLES; s++) {
      samples[ROLE_ALPHA][i][s] = samples[ROLE_BETA][i][s] = 1;
      if (i < mesh->dim) samples[ROLE_X][i][s] = 0.57 * mesh->lower[i] + 0.43 * mesh->upper[i];
      for (int role = ROLE_U; role <= ROLE_DU; role++) {
        samples[role][i][s] = s < 2 ? 1.5 + sin(1 + i + 10 * s + 20 * role) : Combination(samples[role][i]);
      }
    }
  }
}

static PetscErrorCode RunSamples(CurlewBackend backend, Model model, const Physics *physics, Samples samples) {
  const CurlewParameter *parameters;
  const double *inputs[NUM_ROLES];
  double *outputs[NUM_ROLES], (*stored)[MAX_DERIVATIVE_SIZE * SAMPLES];
  int count, num_inputs = 0, num_outputs = 0;

  PetscFunctionBeginUser;
  PetscCall(CurlewAllocate(backend, sizeof(Samples), &stored));
  PetscCall(CurlewCopy(backend, stored, samples, sizeof(Samples)));
  PetscCall(CurlewQFunctionGetParameters(physics->qfunction, &count, &parameters));
  for (int i = 0; i < count; i++) {
    double *array = stored[FindRole(model, parameters[i].name)];
    if (parameters[i].output) {
      outputs[num_outputs++] = array;
    } else {
      inputs[num_inputs++] = array;
    }
  }
  PetscCall(CurlewQFunctionApply(physics->qfunction, SAMPLES, inputs, outputs));
  PetscCall(CurlewCopy(backend, samples, stored, sizeof(Samples)));
  PetscCall(CurlewFree(backend, &stored));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PhysicsCheck(CurlewBackend backend, Model model, Mesh mesh, const Options *options,
                            const Physics *physics) {
  Samples samples = {{{0}}};
  double size = 0, defect = 0;

  PetscFunctionBeginUser;
  PetscCheck((physics->uses[ROLE_ALPHA] || !options->alpha) && (physics->uses[ROLE_BETA] || !options->beta), mesh->comm,
             PETSC_ERR_USER_INPUT, "%s would ignore -alpha or -beta; give it a parameter of that name",
             options->qfunction);
  ChooseSamples(mesh, samples);
  PetscCall(RunSamples(backend, model, physics, samples));
  for (int role = ROLE_V; role <= ROLE_DV; role++) {
    for (int i = 0; i < MAX_DERIVATIVE_SIZE; i++) {
      const double *output = samples[role][i];
      size += fabs(output[0]) + fabs(output[1]);
      defect += fabs(output[2] - Combination(output));
    }
  }
  // A NaN passes: the place may be a hole in the mesh, where the physics need not be defined.
  PetscCheck(!(defect > 1e-10 * size), mesh->comm, PETSC_ERR_USER_INPUT,
             "%s: the outputs must be linear in u and its derivative; give a source term with -source",
             options->qfunction);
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
