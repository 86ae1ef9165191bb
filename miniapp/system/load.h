// From a model's data to the right-hand side, and from the solved unknowns back to a whole field.
#pragma once

#include "miniapp/system/system.h"

// Fills a local vector that starts as zero with the integrals of the source and the Neumann data.
PetscErrorCode LoadIntegrate(System system, Vec integrals);
// The same, summed into a new vector on the owned unknowns.
PetscErrorCode LoadCreateSource(System system, Vec *source);
// Refuses a right-hand side that is too large or too small to solve for.
PetscErrorCode LoadCheckSize(Vec load);
// Sets the fixed unknowns of `local`, which starts as zero.
PetscErrorCode LoadSetFixed(System system, Vec local);
// Makes a local vector that is 1 on this piece of the Dirichlet data, and 0 elsewhere.
PetscErrorCode LoadCreateElectrode(System system, int piece, Vec *local);

// Overwrites `global` with the sums over all ranks, and spoils the owned entries of `local`.
PetscErrorCode LoadSumIntoOwners(System system, Vec local, Vec global);
// Copies a solution to the owned and ghost unknowns of `local`.
PetscErrorCode LoadScatterSolution(System system, Vec solution, Vec local);
