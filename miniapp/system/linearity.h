// Whether a user's physics is linear, tried on the operator itself: in every cell, with its coefficients and positions.
#pragma once

#include "forms/discretization.h"

// Collective. Refuses an operator on local vectors that is not linear. `file` names its QFunction.
PetscErrorCode LinearityCheck(Discretization discretization, CurlewOperator op, const char file[]);
