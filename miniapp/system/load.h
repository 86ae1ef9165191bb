// From a model's data to the right-hand side, and from the solved unknowns back to a whole field.
#pragma once

#include "miniapp/system/system.h"

// Fills a local vector that starts as zero with the integrals of the source and the Neumann data.
PetscErrorCode LoadIntegrate(System system, Vec integrals);
// Sets the fixed unknowns of `local`, which starts as zero, and fills `load` with the source less their share.
PetscErrorCode LoadAssemble(System system, Vec local, Vec load);
// Copies a solution to the owned and ghost unknowns of `local`.
PetscErrorCode LoadScatterSolution(System system, Vec solution, Vec local);
