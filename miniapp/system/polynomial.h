// A polynomial field in x, y and z that a system's space holds exactly, of as high a degree as its cells allow.
#pragma once

#include "miniapp/system/system.h"

typedef struct {
  Expression value[MAX_VALUE_SIZE], derivative[MAX_DERIVATIVE_SIZE];
} FieldExpressions;

typedef struct {
  int degree;  // negative if the space holds none; the field is then zero
  FieldExpressions field;
} Polynomial;

// Collective.
PetscErrorCode PolynomialChoose(System system, Polynomial *polynomial);
// Makes a local vector, with the polynomial's values on the Dirichlet surfaces too, and a global one.
PetscErrorCode PolynomialInterpolate(System system, const Polynomial *polynomial, Vec *local, Vec *global);
