// Where a solution's error lies, and which cells to cut for it. Both calls are collective.
#pragma once

#include "miniapp/adapt/cell_values.h"
#include "miniapp/solver/krylov.h"

// Solves again at the next degree, starting from the solution, and makes errors[cell] with PetscMalloc: the energy of
// the difference. It needs to know nothing of the physics. The report is that of the solution, and fails if this does.
PetscErrorCode EstimateErrors(System system, const CellValues *solution, Report *report, double **errors);
// Dörfler marking: the fewest cells that hold this fraction of the total, and any with nearly as large an error.
PetscErrorCode MarkLargest(Mesh mesh, const double errors[], double total, double fraction, bool marked[]);
