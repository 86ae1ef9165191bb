// The mesh that the options ask for.
#pragma once

#include "miniapp/model/size/budget.h"

// Both refuse what is over the budget. The second leaves out local refinement.
PetscErrorCode DomainCreateMesh(Budget *budget, const Method *method, Mesh *mesh);
PetscErrorCode DomainCheckSize(Budget *budget, const Method *method);

// Refuses a degree or a rule that the mesh's cells lack, and gives -q_extra or its default for this mesh.
PetscErrorCode DomainChooseQuadrature(Mesh mesh, const Options *options, const Problem *problem, int *q_extra);
