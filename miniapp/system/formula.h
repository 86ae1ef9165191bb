// A model's expressions, evaluated at the quadrature points on the backend by a generated QFunction.
#pragma once

#include "forms/binding.h"
#include "miniapp/system/system.h"

typedef struct {
  int size;
  const Expression *entries;
  Vec solution;  // the local vector behind VARIABLE_VALUE and VARIABLE_DERIVATIVE, if they occur
} Formula;

// These start to compile the kernel that the next two calls, or those for FIELD_INTEGRALS, will need.
PetscErrorCode FormulaRequestLoad(System system, Formula formula);
PetscErrorCode FormulaRequestField(System system, Formula formula, FieldKind kind);
// Adds to a local vector the integrals against each of the space's functions.
PetscErrorCode FormulaAddLoad(System system, Formula formula, Vec local);
// Makes a field of kind FIELD_BY_POINT or FIELD_INTEGRALS.
PetscErrorCode FormulaCreateField(System system, Formula formula, FieldKind kind, Field *field);
// Collective. Fills totals[entry] with the integrals over the whole mesh.
PetscErrorCode FormulaIntegrate(System system, Formula formula, double totals[]);
// Adds those over each cell to sums[entry][cell].
PetscErrorCode FormulaAddByCell(System system, Formula formula, double *const sums[]);

// Makes a field that has in each cell the number for the piece that holds there, or with NULL that piece's index.
PetscErrorCode FormulaSpreadOverCells(System system, const Data *data, const double numbers[], Field *field);
