// A model's expressions, evaluated at the quadrature points on the backend by a generated QFunction.
#pragma once

#include "forms/binding.h"
#include "miniapp/system/system.h"

typedef struct {
  int size;
  const Expression *entries;
  Vec solution;  // the local vector behind VARIABLE_VALUE and VARIABLE_DERIVATIVE, if they occur
} Formula;

// Overwrites the field, or without one the local vector with the integrals against each of the space's functions.
PetscErrorCode FormulaEvaluate(System system, Formula formula, Field field, Vec local);
// Makes a field of kind FIELD_BY_POINT or FIELD_INTEGRALS.
PetscErrorCode FormulaCreateField(System system, Formula formula, FieldKind kind, Field *field);
// Collective. Fills totals[entry] with the integrals over the whole mesh.
PetscErrorCode FormulaIntegrate(System system, Formula formula, double totals[]);
// Adds those over each cell to sums[entry][cell].
PetscErrorCode FormulaAddByCell(System system, Formula formula, double *const sums[]);
