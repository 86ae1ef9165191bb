// Removes from a load in H(curl) its parts along gradients and along harmonic fields.
#pragma once

#include "solvers/singular/projection.h"

typedef struct {
  Form form;
  Incompatibility *part;
  KSP outer;  // the solver that the projection serves
  Form poisson;
  KSP ksp;              // for that, made when it is first needed
  Mat gradient;         // from the Poisson problem's unknowns to the form's
  Mat mass;             // of H(curl), likewise
  NodeSets conductors;  // the potentials on each connected set of cells with beta > 0
  bool *grounded;       // by conductor: it touches a Dirichlet surface
  Vec divergence, potential;
} Gradients;

PetscErrorCode GradientsCreate(Form form, KSP outer, Incompatibility *part, Gradients *gradients);
PetscErrorCode GradientsDestroy(Gradients *gradients);

// A solver for another form that serves the projection. It has multigrid if the outer one does and the form is not
// tiny.
PetscErrorCode GradientsCreateSolver(const Gradients *gradients, Form form, KSP *ksp);
// Takes a field to its integrals against the space's functions.
PetscErrorCode GradientsApplyMass(Gradients *gradients, Vec field, Vec integrals);
// Makes a field orthogonal to all gradients; or if `tied`, and less exactly, to those that vanish in conductors.
PetscErrorCode GradientsRemoveFromField(Gradients *gradients, bool tied, Vec field);
// Adds to the part's squares the products of two vectors on this space.
PetscErrorCode GradientsAddSquares(const Gradients *gradients, Space space, Vec field, Vec integrals);
// Makes a source's integrals vanish on the gradients that vanish in conductors. Leaves the field that it subtracts in
// `removed`, which starts as zero.
PetscErrorCode GradientsRemoveDivergence(Gradients *gradients, Vec source, Vec removed);

// Collective. Whether every field with no curl and no tangential part on the space's Dirichlet surfaces is surely the
// gradient of a potential that vanishes on them.
PetscErrorCode RuleOutHarmonicFields(const Components *pieces, Space space, bool *none);
// Those of holes, of periods and of separate Dirichlet surfaces, one by one. `source` has no divergence left, and
// `original` is what it was before.
PetscErrorCode RemoveHarmonicFields(Gradients *gradients, ProjectionJudge judge, Vec original, Vec source);
