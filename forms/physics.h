// The pointwise physics: a built-in QFunction or the user's, and what its parameters mean.
#pragma once

#include "forms/binding.h"
#include "miniapp/model/model.h"

// The parameters that a QFunction may have. The derivatives are grad_u and grad_v in H1, curl_u and curl_v in H(curl).
typedef enum { ROLE_U, ROLE_DU, ROLE_X, ROLE_ALPHA, ROLE_BETA, ROLE_V, ROLE_DV, NUM_ROLES } Role;

typedef struct {
  CurlewQFunction qfunction;
  bool uses[NUM_ROLES];
} Physics;

// From the user's file, or with a NULL path the leanest built-in QFunction that fits the model's coefficients. It is
// linear in u, but has not been told so.
PetscErrorCode PhysicsCreate(CurlewBackend backend, Model model, const char path[], Physics *physics);
PetscErrorCode PhysicsDestroy(Physics *physics);

// From a file of qfunctions/, as it was when the program was built.
PetscErrorCode QFunctionCreateBuiltIn(CurlewBackend backend, const char name[], CurlewQFunction *qfunction);

// Collective. Refuses a user's QFunction whose operator is not linear in u, that would ignore a coefficient that was
// given, or that needs a beta which was not.
PetscErrorCode PhysicsCheck(Discretization discretization, Model model, const Options *options, const Physics *physics,
                            CurlewOperator op);

// Binds each role to its field, or where that is NULL to the position or the space's functions.
PetscErrorCode PhysicsCreateOperator(Discretization discretization, const Physics *physics,
                                     Field const fields[NUM_ROLES], CurlewOperator *op);
