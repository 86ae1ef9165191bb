// What follows the last geometric stage.
#pragma once

#include "solvers/multigrid/coarse/hierarchy.h"
#include "solvers/multigrid/plan/plan.h"

// Of a small matrix, which may be singular.
PetscErrorCode CreateInverse(Mat matrix, Mat *inverse);
// Gives the form's matrix of degree 1 on this mesh a block size and a near null space, if its unknown may be a
// displacement.
PetscErrorCode OfferRigidMotions(Form form, Mesh mesh, Mat matrix);
// Adds the levels that GAMG finds below the last stage. Its first aggregates are wider if it is aggressive.
// They do not cross entries that are at most `threshold`, relative to the diagonal.
PetscErrorCode AddAlgebraicStages(Hierarchy *hierarchy, const MultigridPlan *plan, bool aggressive, double threshold);
// Adds Hiptmair and Xu's auxiliary spaces below a last stage of edge elements, as one stage.
PetscErrorCode AddAuxiliaryStage(Hierarchy *hierarchy, Space space);
// Makes a PCHYPRE for edge elements on the form's mesh hypre's own form of that method.
PetscErrorCode UseHypreAuxiliarySpaces(PC pc, LevelForms forms);
