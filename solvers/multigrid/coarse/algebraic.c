// Algebraic multigrid for H1. GAMG finds the levels, which then join our cycle.
#include "forms/derived.h"
#include "solvers/multigrid/coarse/methods.h"

static PetscErrorCode CopyPositions(void *mesh, PetscInt count, const double points[], double values[]) {
  return PetscArraycpy(values, points, count * ((Mesh)mesh)->dim);
}

// Rotations cost a solid no energy, so aggregates must hold them. The built-in terms leave the components apart.
PetscErrorCode OfferRigidMotions(Form form, Mesh mesh, Mat matrix) {
  MatNullSpace motions;
  Space vertices;
  double *local;
  Vec positions;

  PetscFunctionBeginUser;
  if (!form->traits.custom || form->space->family != CURLEW_H1 || form->space->components != mesh->dim)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SpaceCreateLike(form->space, mesh, CURLEW_H1, 1, &vertices));
  PetscCall(PetscMalloc1(vertices->local_size + 1, &local));
  PetscCall(CurlewSpaceInterpolate(vertices, (CurlewFunction){CopyPositions, mesh}, local));
  PetscCall(VecCreateMPIWithArray(mesh->comm, mesh->dim, vertices->owned, PETSC_DETERMINE, local, &positions));
  PetscCall(MatNullSpaceCreateRigidBody(positions, &motions));
  PetscCall(MatSetBlockSize(matrix, mesh->dim));
  PetscCall(MatSetNearNullSpace(matrix, motions));
  PetscCall(MatNullSpaceDestroy(&motions));
  PetscCall(VecDestroy(&positions));
  PetscCall(PetscFree(local));
  PetscCall(CurlewSpaceDestroy(&vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpGamg(Mat matrix, const MultigridPlan *plan, bool aggressive, PetscReal threshold, PC *pc) {
  PetscFunctionBeginUser;
  // Rounding can leave an entry zero and its mirror not. GAMG evens out its graph only if it doubts the symmetry.
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_FALSE));
  PetscCall(MatSetOption(matrix, MAT_STRUCTURALLY_SYMMETRIC, PETSC_FALSE));
  PetscCall(PCCreate(PetscObjectComm((PetscObject)matrix), pc));
  PetscCall(PCSetOptionsPrefix(*pc, plan->prefix));
  PetscCall(PCAppendOptionsPrefix(*pc, "coarse_"));
  PetscCall(PCSetOperators(*pc, matrix, matrix));
  PetscCall(PCSetType(*pc, PCGAMG));
  PetscCall(PCGAMGSetCoarseEqLim(*pc, plan->chosen.direct_size));
  PetscCall(PCGAMGSetThreshold(*pc, &threshold, 1));
  PetscCall(PCGAMGSetAggressiveLevels(*pc, aggressive));
  PetscCall(PCSetFromOptions(*pc));
  PetscCall(PCSetUp(*pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddAlgebraicStages(Hierarchy *hierarchy, const MultigridPlan *plan, bool aggressive, double threshold) {
  PetscInt levels, size;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(LastStage(hierarchy)->smoother.matrix, &size, NULL));
  if (size <= plan->chosen.direct_size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SetUpGamg(LastStage(hierarchy)->smoother.matrix, plan, aggressive, threshold, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  for (PetscInt l = levels - 1; l > 0; l--) {
    Mat prolongation, matrix;
    KSP smoother;
    PetscCall(PCMGGetInterpolation(pc, l, &prolongation));
    PetscCall(PCMGGetSmoother(pc, l - 1, &smoother));
    PetscCall(KSPGetOperators(smoother, &matrix, NULL));
    PetscCall(PetscObjectReference((PetscObject)prolongation));
    PetscCall(PetscObjectReference((PetscObject)matrix));
    HierarchyAppend(hierarchy, prolongation, matrix);
  }
  PetscCall(PCDestroy(&pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
