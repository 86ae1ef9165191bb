// The Neumann data's share of the right-hand side.
#pragma once

#include "miniapp/system/system.h"

// Collective. Adds to the local vector the data's integrals against each function, or in H(curl) its tangential part.
// Without a vector, it only starts to compile the kernels.
PetscErrorCode NeumannIntegrate(System system, Vec integrals);

// The integrals of the data's magnitude, and of its square.
typedef struct {
  double magnitudes, squares;
} DataNorms;

// Collective. Fills norms[piece], which start as zero.
PetscErrorCode NeumannMeasure(System system, const Components *pieces, DataNorms norms[]);
