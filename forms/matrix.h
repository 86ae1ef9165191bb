// A form as a Mat.
#pragma once

#include "forms/form.h"

// All that decides how a form is best stored and preconditioned, and is known before there is a mesh.
typedef struct {
  CurlewFamily family;
  int degree, components, order;
  bool tensor, stiffness;
  bool on_gpu, deterministic;
} FormShape;

FormShape FormGetShape(Form form);
// Whether stored entries are faster than the matrix-free operator.
bool FormShapePrefersEntries(FormShape shape);

struct Sparse;

// New matrices, which do not need the form afterwards.
PetscErrorCode FormCreateMatrixFree(Form form, Mat *matrix);
PetscErrorCode FormCreateAssembled(Form form, CurlewMemory memory, Mat *matrix);
// Those of the form's own matrix if it stores them, or else new ones. The caller destroys them.
PetscErrorCode FormGetEntries(Form form, struct Sparse **entries);

// Refuses vectors of other sizes. Either may be NULL.
PetscErrorCode FormCheckVectors(Form form, Vec local, Vec global);

// NULL unless the matrix is from CurlewFormGetMatrix, and its form still lives.
PetscErrorCode FormOfMatrix(Mat matrix, Form *form);
PetscErrorCode FormReleaseMatrix(Form form);
