// The mesh that the options ask for.
#pragma once

#include "miniapp/model/size/budget.h"

// Both refuse what is over the budget, whose options they read. The second leaves out local refinement.
PetscErrorCode DomainCreateMesh(Budget *budget, Mesh *mesh);
PetscErrorCode DomainCheckSize(Budget *budget);

// Refuses a degree or a rule that the mesh's cells lack, and gives -q_extra or its default for this mesh.
PetscErrorCode DomainChooseQuadrature(Mesh mesh, const Options *options, const Problem *problem, int *q_extra);
