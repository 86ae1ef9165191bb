// A model's expressions, evaluated at the quadrature points on the backend by a generated QFunction.
#pragma once

#include "forms/binding.h"
#include "miniapp/model/model.h"

typedef struct {
  int size;
  const Expression *entries;
  Vec solution;  // the local vector behind VARIABLE_VALUE and VARIABLE_DERIVATIVE, if they occur
} Formula;

// Makes a field of kind FIELD_BY_POINT or FIELD_INTEGRALS.
PetscErrorCode FormulaCreateField(Discretization discretization, Model model, Formula formula, FieldKind kind,
                                  Field *field);
// Overwrites the local vector with the integrals against each of the space's functions.
PetscErrorCode FormulaIntegrate(Discretization discretization, Model model, Formula formula, Vec local);
