// What the shape of a mesh says about its harmonic fields.
#pragma once

#include "mesh/components.h"

// Collective. Whether every field with no curl and no tangential part on the space's Dirichlet surfaces is surely the
// gradient of a potential that vanishes on them.
PetscErrorCode RuleOutHarmonicFields(const Components *pieces, Space space, bool *none);
