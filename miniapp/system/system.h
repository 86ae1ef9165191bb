// A model's form on a mesh.
#pragma once

#include "forms/form.h"
#include "miniapp/model/model.h"

typedef struct System {
  const Options *options;
  Model model;
  Space space;
  Form form;
  Discretization discretization;  // the form's
  Mat matrix;                     // likewise
  Vec guess;                      // a local vector that the next solve starts from, and destroys; or NULL
} * System;

PetscErrorCode SystemCreate(CurlewBackend backend, const Options *options, Mesh mesh, Model model, int q_extra,
                            System *created);
// Frees what the matrix does not need. The mesh and the model may then go too.
PetscErrorCode SystemKeepOnlyMatrix(System system);
PetscErrorCode SystemDestroy(System *system);
