// A model's bilinear form on a mesh: the operator and its matrix.
#pragma once

#include <curlew/matrix.h>

#include "forms/node_sets.h"
#include "forms/physics.h"

typedef struct System {
  const Options *options;
  Model model;
  Space space;
  Discretization discretization;
  Physics physics;
  FieldSummary ranges[2];         // of ALPHA and BETA; 1 if the physics does not read one
  Field curl_fields[2];           // what multigrid binds to a user's curl_u and curl_v on the potentials
  Field raised_beta;              // what multigrid takes for beta on the potentials, if that is too small; or NULL
  Field coefficients[NUM_ROLES];  // alpha and beta, if the physics reads them
  CurlewOperator op;              // on local vectors
  Mat matrix;                     // on the unknowns that are not fixed
  bool assembled;                 // the matrix stores its entries, which is then faster
  Vec guess;                      // a local vector that the next solve starts from, and destroys; or NULL
  bool anchored;                  // in H1: each connected piece of the mesh has a fixed unknown
  bool symmetric;
  bool singular;      // the solution is known not to be unique
  NodeSets floating;  // in H1, by piece: those on which constants are null vectors; no sets unless it is singular
} * System;

PetscErrorCode SystemCreate(CurlewBackend backend, const Options *options, Mesh mesh, Model model, int q_extra,
                            System *created);
// A space with the system's Dirichlet surfaces, on its mesh or on one that this was refined from.
PetscErrorCode SystemCreateSpace(System system, Mesh mesh, CurlewFamily family, int degree, Space *space);
// Applies the operator to a local vector, and gives a(u, u) over all ranks.
PetscErrorCode SystemApply(System system, Vec local, Vec product, double *energy);
// The greatest ratio of the coefficients in two places.
double SystemFindContrast(System system);
// Assembles the same matrix.
PetscErrorCode SystemAssemble(System system, Mat *assembled);
// Frees what the matrix does not need. The mesh and the model may then go too.
PetscErrorCode SystemKeepOnlyMatrix(System system);
PetscErrorCode SystemDestroy(System *system);
