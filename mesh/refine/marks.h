// What follows from marking some cells for refinement.
#pragma once

#include "mesh/refine.h"

// Both are collective, and take balanced marks. The first flags by entity those that some cell of the fine mesh will
// have as its own: finer cells hang on them.
PetscErrorCode FindSurvivors(Mesh mesh, const bool marked[], int survives[]);
// Ids stay dense, and keep their order, so that they do not depend on the partition.
PetscErrorCode NumberFineCells(Mesh mesh, const bool marked[], PetscInt64 first_ids[]);
