// The cells in which alpha or beta jumps.
#pragma once

#include "forms/form.h"

bool FormMayCutCells(Form form);

// Collective. Raises jumps[cell] to the greatest ratio of two values in it, where that is large. `widths` is by cell.
PetscErrorCode FindJumps(Form form, const double widths[], double jumps[]);
