// Smoothed aggregation, which can hold the rotations of a solid. GAMG finds the levels, which then join our cycle.
#include "forms/derived.h"
#include "solvers/multigrid/coarse/methods.h"

static PetscErrorCode CopyPositions(void *mesh, PetscInt count, const double points[], double values[]) {
  return PetscArraycpy(values, points, count * ((Mesh)mesh)->dim);
}

// The built-in terms leave the components apart.
bool MayBeSolid(Form form) {
  return form->traits.custom && form->space->family == CURLEW_H1 && form->space->components == form->space->mesh->dim;
}

PetscErrorCode OfferRigidMotions(Form form, Mesh mesh, Mat matrix) {
  MatNullSpace motions;
  Space vertices;
  double *local;
  Vec positions;

  PetscFunctionBeginUser;
  if (!MayBeSolid(form)) PetscFunctionReturn(PETSC_SUCCESS);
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

// Wide aggregates would cost more than they save, and those that cross a jump would miss floating bodies.
static PetscErrorCode SetUpGamg(Mat matrix, Form form, const MultigridPlan *plan, PC *pc) {
  const double jump = 1e3;
  PetscReal threshold = FormFindContrast(form) >= jump ? 0.01 : 0;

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
  PetscCall(PCGAMGSetAggressiveLevels(*pc, 0));
  PetscCall(PCSetFromOptions(*pc));
  PetscCall(PCSetUp(*pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddGamgStages(Hierarchy *hierarchy, Form form, const MultigridPlan *plan) {
  CurlewBackend backend = form->discretization->backend;
  Sparse prolongation, matrix;
  PetscInt levels;
  Mat aij;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(GetStored(LastStage(hierarchy)->smoother.matrix, &matrix, NULL));
  PetscCall(SparseCreateMat(matrix, MATAIJ, &aij));
  PetscCall(OfferRigidMotions(form, hierarchy->last_mesh, aij));
  PetscCall(SetUpGamg(aij, form, plan, &pc));
  PetscCall(MatDestroy(&aij));
  PetscCall(PCMGGetLevels(pc, &levels));
  for (PetscInt l = levels - 1; l > 0; l--) {
    KSP smoother;
    PetscCall(PCMGGetInterpolation(pc, l, &aij));
    PetscCall(SparseCreateFromMat(backend, aij, &prolongation));
    PetscCall(PCMGGetSmoother(pc, l - 1, &smoother));
    PetscCall(KSPGetOperators(smoother, &aij, NULL));
    PetscCall(SparseCreateFromMat(backend, aij, &matrix));
    PetscCall(HierarchyAppend(hierarchy, &prolongation, &matrix));
  }
  PetscCall(PCDestroy(&pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
