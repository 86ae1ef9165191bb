// Additive Schwarz with fast diagonalisation, for H1 on quads and hexes.
#pragma once

#include <curlew/multigrid.h>

#include "forms/matrix.h"

static inline bool SchwarzApplies(FormShape shape) {
  return CurlewFamilyGetInfo(shape.family)->map == CURLEW_IDENTITY && shape.tensor;
}

// Gives the smoother its model. A subdomain is a cell's own nodes, held at the next ones beyond. Its model is the
// Laplacian on a brick of the cell's proportions, among neighbours like itself; the diagonal brings the coefficient.
PetscErrorCode SchwarzCreate(Discretization discretization, CurlewSmoother *smoother);
