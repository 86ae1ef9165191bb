// p-multigrid for a form: matrix-free levels of falling degree, over assembled ones at degree 1.
#pragma once

#include <curlew/multigrid.h>

#include "forms/form.h"
#include "solvers/multigrid/levels/levels.h"

// The cycle does not need the form afterwards. `prefix` is that of the options, and may be NULL.
PetscErrorCode MultigridCreateCycle(Form form, const CurlewMultigridSettings *settings, const char prefix[],
                                    CurlewCycle *cycle);

// Raises it in the form's `potentials`, if need be. `least_width` is the least height of any cell.
PetscErrorCode RaiseTinyBeta(Form form, double least_width, Form potentials);

// Additive Schwarz with fast diagonalisation, for H1 on quads and hexes.
// Gives the smoother its model. A subdomain is a cell's own nodes, held at the next ones beyond. Its model is the
// Laplacian on a brick of the cell's proportions, among neighbours like itself; the diagonal brings the coefficient.
PetscErrorCode SchwarzCreate(Discretization discretization, CurlewSmoother *smoother);
