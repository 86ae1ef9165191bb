// A system's form, discretised again at another degree on the same geometry.
#pragma once

#include "miniapp/system/system.h"

// In H(curl) a level of the family H1 holds the potentials, on whose gradients the form is taken.
typedef struct {
  Space space;
  Discretization discretization;
  CurlewOperator op;
  bool borrowed;  // the three above are the system's own
} Level;

// Whether the form is other than zero on gradients.
bool HasPotentials(System system);

PetscErrorCode LevelCreate(System system, CurlewFamily family, int degree, Level *level);
PetscErrorCode LevelDestroy(Level *level);
