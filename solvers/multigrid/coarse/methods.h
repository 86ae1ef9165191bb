// What follows the last geometric stage.
#pragma once

#include "solvers/multigrid/coarse/hierarchy.h"
#include "solvers/multigrid/plan/plan.h"

// Of a small stored matrix, which may be singular.
PetscErrorCode CreateInverse(Mat matrix, Mat *inverse);

// Classical algebraic multigrid: adds levels until the last has at most `direct_size` unknowns. If it is
// `singular`, the constants on some of its pieces are null vectors.
PetscErrorCode AddClassicalStages(Hierarchy *hierarchy, PetscInt direct_size, bool singular);
// Conjugate gradients with that method, for a symmetric matrix, which it takes over.
PetscErrorCode CreateClassicalSolver(Sparse *matrix, KSP *ksp);

// Whether the form's unknown may be a displacement, whose rotations cost no energy.
bool MayBeSolid(Form form);
// If so, gives the form's MATAIJ of degree 1 on this mesh a block size and a near null space.
PetscErrorCode OfferRigidMotions(Form form, Mesh mesh, Mat matrix);
// Adds the levels that PETSc's GAMG finds, on the host. It may stop early.
PetscErrorCode AddGamgStages(Hierarchy *hierarchy, Form form, const MultigridPlan *plan);

// Adds Hiptmair and Xu's auxiliary spaces below a last stage of edge elements, as one stage.
PetscErrorCode AddAuxiliaryStage(Hierarchy *hierarchy, Form form);
// Makes a PCHYPRE for edge elements on the form's mesh hypre's own form of that method.
PetscErrorCode UseHypreAuxiliarySpaces(PC pc, LevelForms forms);
