// The matrix of the potentials of degree 1.
#pragma once

#include "solvers/multigrid/level.h"

// Makes a MATAIJ without the null vectors of floating conductors. Its inverse is a generalised inverse of the level's.
PetscErrorCode AssemblePotentials(System system, const Level *potentials, Mat *matrix);
