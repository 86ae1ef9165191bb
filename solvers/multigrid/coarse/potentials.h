// The matrix of the potentials of degree 1.
#pragma once

#include "solvers/multigrid/coarse/hierarchy.h"

// Makes a MATAIJ without the null vectors of floating conductors. Its inverse is a generalised inverse of the level's.
PetscErrorCode AssemblePotentials(LevelForms forms, Mat *matrix);
