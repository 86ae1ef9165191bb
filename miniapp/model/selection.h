// -refine_where.
#pragma once

#include "miniapp/model/size/budget.h"

// Collective. Cuts the cells at whose centre the condition is not zero, -refine times over, and replaces the mesh.
PetscErrorCode RefineWhere(Budget *budget, const Method *method, Mesh *mesh);
