// A model's bilinear form on a mesh: the operator and its matrix.
#pragma once

#include <curlew/matrix.h>

#include "miniapp/solver/physics.h"

typedef struct System {
  const Options *options;
  Model model;
  Space space;
  Discretization discretization;
  Field coefficients[NUM_ROLES];  // alpha and beta, if the physics reads them
  CurlewOperator op;              // on local vectors
  Mat matrix;                     // on the unknowns that are not fixed
  bool singular;                  // the solution is known not to be unique
} * System;

PetscErrorCode SystemCreate(CurlewBackend backend, const Options *options, Mesh mesh, Model model, int q_extra,
                            System *created);
// Assembles the same matrix.
PetscErrorCode SystemAssemble(System system, Mat *assembled);
// Frees what the matrix does not need. The mesh and the model may then go too.
PetscErrorCode SystemKeepOnlyMatrix(System system);
PetscErrorCode SystemDestroy(System *system);
