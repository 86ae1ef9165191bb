// -adapt: rounds of solving, estimating and refining.
#pragma once

#include "miniapp/adapt/estimate.h"
#include "miniapp/model/size/budget.h"

typedef struct {
  CellValues solution;  // the last, on the new mesh; it has no element if there was no round
  const char *failure;  // why a solve did not converge, which ends the rounds; or NULL
  bool finished;        // no further round can help
} Adaptation;

// Collective. Replaces the mesh. Prints a line for each round, and lists them in the report, whose options and q_extra
// it reads.
PetscErrorCode Adapt(Budget *budget, Mesh *mesh, Adaptation *adaptation, Report *report);
