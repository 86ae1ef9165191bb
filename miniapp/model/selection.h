// -refine_where.
#pragma once

#include "mesh/mesh.h"

// Collective. Cuts the cells at whose centre the condition is not zero, `times` times over, and replaces the mesh.
PetscErrorCode RefineWhere(const char condition[], int times, Mesh *mesh);
