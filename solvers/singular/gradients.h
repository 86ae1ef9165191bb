// The gradients within a space of H(curl), and L2 projections on them by a Poisson problem.
#pragma once

#include <petscksp.h>

#include "forms/form.h"

typedef struct {
  Form form;
  KSP outer;  // the solver that the projection serves
  Form poisson;
  KSP ksp;              // for that, made when it is first needed
  Mat gradient;         // from the Poisson problem's unknowns to the form's
  Mat mass;             // of H(curl), likewise
  NodeSets conductors;  // the potentials on each connected set of cells with beta > 0
  bool *grounded;       // by conductor: it touches a Dirichlet surface
  Vec divergence, potential;
} Gradients;

PetscErrorCode GradientsCreate(Form form, KSP outer, Gradients *gradients);
PetscErrorCode GradientsDestroy(Gradients *gradients);

// A solver for another form that serves the projection. It has multigrid if the outer one does and the form is not
// tiny.
PetscErrorCode GradientsCreateSolver(const Gradients *gradients, Form form, KSP *ksp);
// Takes a field to its integrals against the space's functions.
PetscErrorCode GradientsApplyMass(Gradients *gradients, Vec field, Vec integrals);
// Makes a field orthogonal to all gradients; or if `tied`, and less exactly, to those that vanish in conductors.
PetscErrorCode GradientsRemoveFromField(Gradients *gradients, bool tied, Vec field);
// Makes a source's integrals vanish on the gradients that vanish in conductors. Leaves the field that it subtracts in
// `removed`, which starts as zero, and adds the squared norm of the source's projection on those gradients to
// squares[piece].
PetscErrorCode GradientsRemoveDivergence(Gradients *gradients, const Components *pieces, Vec source, Vec removed,
                                         double squares[]);
