// The gradients within a space of H(curl), and L2 projections on them by a Poisson problem.
#pragma once

#include "solvers/singular/companion.h"

// It must not move.
typedef struct {
  System system;
  Companion poisson;
  Mat gradient;         // from the Poisson problem's unknowns to the system's
  Mat mass;             // of H(curl), made when it is first needed
  NodeSets conductors;  // the potentials on each connected set of cells with beta > 0
  bool *grounded;       // by conductor: it touches a Dirichlet surface
  Vec divergence, potential;
} Gradients;

// Without `multigrid` the Poisson problem gets Jacobi's preconditioner.
PetscErrorCode GradientsCreate(System system, bool multigrid, Gradients *gradients);
PetscErrorCode GradientsDestroy(Gradients *gradients);

// Takes a field to its integrals against the space's functions.
PetscErrorCode GradientsApplyMass(Gradients *gradients, Vec field, Vec integrals);
// Makes a field orthogonal to all gradients; or if `tied`, and less exactly, to those that vanish in conductors.
PetscErrorCode GradientsRemoveFromField(Gradients *gradients, bool tied, Vec field);
// Makes a source's integrals vanish on the gradients that vanish in conductors. Leaves the field that it subtracts in
// `removed`, which starts as zero, and adds the squared norm of the source's projection on those gradients to
// squares[piece].
PetscErrorCode GradientsRemoveDivergence(Gradients *gradients, const Components *pieces, Vec source, Vec removed,
                                         double squares[]);
