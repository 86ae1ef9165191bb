// p-multigrid for a form: matrix-free levels of falling degree, over assembled ones at degree 1.
#pragma once

#include <curlew/multigrid.h>

#include "forms/form.h"

// The cycle does not need the form afterwards. `prefix` is that of the options, and may be NULL.
PetscErrorCode MultigridCreateCycle(Form form, const CurlewMultigridSettings *settings, const char prefix[],
                                    CurlewCycle *cycle);
PetscErrorCode MultigridDestroyCycle(CurlewCycle *cycle);
