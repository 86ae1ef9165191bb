// Additive Schwarz with fast diagonalisation, for H1 on quads and hexes.
#pragma once

#include <curlew/multigrid.h>

#include "forms/discretization.h"

static inline bool SchwarzApplies(Space space) {
  return space->family == CURLEW_H1 && space->mesh->tensor;
}

// Gives the smoother its model. A subdomain is a cell's own nodes, held at the next ones beyond. Its model is the
// Laplacian on a brick of the cell's proportions, among neighbours like itself; the diagonal brings the coefficient.
PetscErrorCode SchwarzCreate(Discretization discretization, CurlewSmoother *smoother);
