#include "solvers/multigrid/level.h"

bool HasPotentials(System system) {
  return system->space->family == CURLEW_HCURL && system->physics.uses[ROLE_U] && system->physics.uses[ROLE_V] &&
         system->ranges[BETA].most > 0;
}

static Field BetaOfPotentials(System system) {
  return system->raised_beta ? system->raised_beta : system->coefficients[ROLE_BETA];
}

// Fewer points could miss a jump inside a cell, and the levels would then disagree by its whole size.
static int ChooseOrder(System system, int degree) {
  bool same_points = degree == system->space->degree || system->physics.uses[ROLE_X];

  for (int role = ROLE_ALPHA; role <= ROLE_BETA; role++) {
    same_points |= system->coefficients[role] && system->coefficients[role]->kind == FIELD_BY_POINT;
  }
  return same_points ? system->discretization->order : degree + 1;
}

// A user's physics gets the gradient as u, and zero as its curl.
static PetscErrorCode CreateUserPotentialOperator(System system, Level *level) {
  const double zero[3] = {0};
  Field *fields = system->curl_fields;

  PetscFunctionBeginUser;
  for (int i = 0; i < 2; i++) {
    if (fields[i]) continue;
    PetscCall(FieldCreate(system->discretization, i ? FIELD_BY_POINT : FIELD_UNIFORM, system->model->derivative_size,
                          i ? NULL : zero, &fields[i]));
  }
  const Binding bindings[] = {{"u", CURLEW_DERIVATIVE, NULL},
                              {"v", CURLEW_DERIVATIVE, NULL},
                              {"curl_u", CURLEW_VALUE, fields[0]},
                              {"curl_v", CURLEW_VALUE, fields[1]},
                              {"x", CURLEW_POSITION, NULL},
                              {"alpha", CURLEW_VALUE, system->coefficients[ROLE_ALPHA]},
                              {"beta", CURLEW_VALUE, BetaOfPotentials(system)}};
  PetscCall(DiscretizationSetQuadrature(level->discretization, CURLEW_GAUSS, system->discretization->order));
  PetscCall(BindOperator(level->discretization, system->physics.qfunction, PETSC_STATIC_ARRAY_LENGTH(bindings),
                         bindings, &level->op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// (beta grad u, grad v)
static PetscErrorCode CreatePotentialOperator(System system, Level *level) {
  const Field fields[NUM_ROLES] = {[ROLE_ALPHA] = BetaOfPotentials(system)};
  Physics diffusion = {.qfunction = NULL};

  PetscFunctionBeginUser;
  PetscCall(QFunctionCreateBuiltIn(level->discretization->backend, "diffusion.h", &diffusion.qfunction));
  PetscCall(CurlewQFunctionDefine(diffusion.qfunction, "DIM", system->model->dim));
  PetscCall(CurlewQFunctionSetLinear(diffusion.qfunction));
  PetscCall(PhysicsCreateOperator(level->discretization, &diffusion, fields, &level->op));
  PetscCall(PhysicsDestroy(&diffusion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelCreate(System system, CurlewFamily family, int degree, Level *level) {
  const bool potentials = family != system->space->family;

  PetscFunctionBeginUser;
  *level = (Level){system->space, system->discretization, system->op, .borrowed = true};
  if (!potentials && degree == system->space->degree) PetscFunctionReturn(PETSC_SUCCESS);
  *level = (Level){.borrowed = false};
  PetscCall(SystemCreateSpace(system, system->space->mesh, family, degree, &level->space));
  PetscCall(DiscretizationCreateSharing(system->discretization, level->space, ChooseOrder(system, degree),
                                        &level->discretization));
  if (!potentials) {
    PetscCall(PhysicsCreateOperator(level->discretization, &system->physics, system->coefficients, &level->op));
  } else {
    PetscCall(system->options->qfunction ? CreateUserPotentialOperator(system, level)
                                         : CreatePotentialOperator(system, level));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelDestroy(Level *level) {
  PetscFunctionBeginUser;
  if (level->borrowed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewOperatorDestroy(&level->op));
  PetscCall(DiscretizationDestroy(&level->discretization));
  PetscCall(CurlewSpaceDestroy(&level->space));
  PetscFunctionReturn(PETSC_SUCCESS);
}
