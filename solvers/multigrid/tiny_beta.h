// The beta with which the potentials are smoothed, where the true one drowns in the rounding of the curl term.
#pragma once

#include "forms/form.h"

// Raises it in the form's `potentials`, if need be. `least_width` is the least height of any cell.
PetscErrorCode RaiseTinyBeta(Form form, double least_width, Form potentials);
