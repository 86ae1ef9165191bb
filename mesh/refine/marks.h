// What follows from marking some cells for refinement.
#pragma once

#include "mesh/refine.h"

// Both are collective. The first marks the cells that balance the others.
PetscErrorCode BalanceMarks(Mesh mesh, bool marked[]);
// Flags by entity those that some cell of the fine mesh will have as its own: finer cells hang on them.
PetscErrorCode FindSurvivors(Mesh mesh, const bool marked[], int survives[]);
