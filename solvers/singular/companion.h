// A second system, with a first one's mesh, quadrature and Dirichlet surfaces, and a solver that no option reaches.
#pragma once

#include <petscksp.h>

#include "miniapp/system/system.h"

// It must not move.
typedef struct {
  struct Model model;
  Options options;
  System system;
  bool multigrid;  // or else Jacobi's preconditioner
  KSP ksp;
} Companion;

// The plain Laplacian, at the same degree.
PetscErrorCode CompanionCreatePoisson(System first, bool multigrid, Companion *companion);
// The same physics with alpha = 1, and a moderate beta wherever that is not zero.
PetscErrorCode CompanionCreateTame(System first, int degree, bool multigrid, Companion *companion);
PetscErrorCode CompanionDestroy(Companion *companion);

// Sets the solver up when it is first needed.
PetscErrorCode CompanionGetSolver(Companion *companion, KSP *ksp);
