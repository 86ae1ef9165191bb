// The Neumann data's share of the right-hand side.
#pragma once

#include "miniapp/system/system.h"

// Collective. Adds to the local vector the data's integrals against each function, or in H(curl) its tangential part.
PetscErrorCode NeumannIntegrate(System system, Vec integrals);
