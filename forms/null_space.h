// Where a system's form vanishes: on constants in H1, and on gradients in H(curl), wherever beta is zero.
#pragma once

#include "miniapp/system/system.h"

// Sets `singular`, `anchored` and `floating`.
PetscErrorCode SystemFindNullSpace(System system);
// The connected sets of cells in which beta is not zero throughout.
PetscErrorCode SystemFindConductors(System system, Components *conductors);
// In H1: whether the fixed unknowns of a local vector are the same throughout each connected piece of the mesh.
PetscErrorCode SystemFixesConstants(System system, Vec local, bool *constant);
