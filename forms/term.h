// One term of a form: a QFunction, and what each of its parameters stands for.
#pragma once

#include "forms/binding.h"

// The derivatives are grad_u and grad_v in H1, curl_u and curl_v in H(curl). Alpha and beta are scalars.
typedef enum { ROLE_U, ROLE_DU, ROLE_X, ROLE_ALPHA, ROLE_BETA, ROLE_V, ROLE_DV, NUM_ROLES } Role;

// A plain copy borrows the QFunction and the fields.
typedef struct {
  CurlewQFunction qfunction;
  bool built_in;
  int count;
  Binding bindings[MAX_BINDINGS];
  Role roles[MAX_BINDINGS];  // NUM_ROLES for any other coefficient
} FormTerm;

// From a file of qfunctions/, without its ending, as it was when the library was built.
PetscErrorCode QFunctionCreateBuiltIn(CurlewBackend backend, const char name[], CurlewQFunction *qfunction);

PetscErrorCode FormTermCreate(Discretization discretization, const CurlewTerm *given, FormTerm *term);
// Makes a plain copy into one that must be destroyed.
PetscErrorCode FormTermHold(FormTerm *term);
PetscErrorCode FormTermDestroy(FormTerm *term);

bool FormTermUses(const FormTerm *term, Role role);
// NULL unless the role is bound to one.
Field FormTermGetField(const FormTerm *term, Role role);
// A plain copy, in which each role that has a field here is bound to that.
FormTerm FormTermRebind(const FormTerm *term, Field const fields[NUM_ROLES]);

PetscErrorCode FormTermCreateOperator(Discretization discretization, const FormTerm *term, CurlewOperator *op);
