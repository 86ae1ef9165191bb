// The memory traffic of a form's product.
#pragma once

#include "forms/form.h"

// Collective, once the form has its matrix. The least that a product reads and writes on all ranks: both vectors, and
// either the stored entries or the cells' indices, geometry and coefficients, each once. Facet terms are left out.
PetscErrorCode FormCountBytes(Form form, double *bytes);
