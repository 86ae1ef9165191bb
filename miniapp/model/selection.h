// -refine_where.
#pragma once

#include "miniapp/model/size/budget.h"

// Collective. Cuts the cells at whose centre the condition is not zero, `times` times over, and replaces the mesh.
PetscErrorCode RefineWhere(const char condition[], int times, Budget *budget, Mesh *mesh);
