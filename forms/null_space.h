// Where a form vanishes: on constants in H1, and on gradients in H(curl), wherever beta and gamma are zero.
#pragma once

#include "forms/form.h"

// Sets `singular`, `anchored` and `floating`.
PetscErrorCode FormFindNullSpace(Form form);
// The connected sets of cells in which beta, and facets on which gamma, is not zero throughout.
PetscErrorCode FormFindConductors(Form form, Components *conductors);
// In H1: whether the fixed unknowns of a local vector are the same throughout each connected piece of the mesh.
PetscErrorCode FormFixesConstants(Form form, Vec local, bool *constant);
