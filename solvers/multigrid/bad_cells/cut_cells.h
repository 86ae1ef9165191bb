// The cells in which alpha or beta jumps.
#pragma once

#include "forms/form.h"

bool FormMayCutCells(Form form);

typedef struct {
  float ratio;  // of the greatest value to the least, or 0 if that is small
  bool inside;  // the cell is cut, and not only beside one that is
} Jump;

// Collective. Both arrays are by cell, and the second starts as zero.
PetscErrorCode FindJumps(Form form, const double widths[], Jump jumps[]);
