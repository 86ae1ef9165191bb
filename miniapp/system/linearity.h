// Whether a user's physics is linear, tried on the operator itself: in every cell, with its coefficients and positions.
#pragma once

#include "forms/form.h"

// Collective. Refuses a form that is not linear. `file` names its QFunction.
PetscErrorCode LinearityCheck(Form form, const char file[]);
