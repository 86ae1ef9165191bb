// The mesh that the options ask for.
#pragma once

#include "mesh/mesh.h"
#include "miniapp/model/problems.h"
#include "miniapp/program/options.h"

PetscErrorCode DomainCreateMesh(MPI_Comm comm, const Options *options, const Problem *problem, Mesh *mesh);

// Refuses a degree or a rule that the mesh's cells lack, and gives -q_extra or its default for this mesh.
PetscErrorCode DomainChooseQuadrature(Mesh mesh, const Options *options, const Problem *problem, int *q_extra);
