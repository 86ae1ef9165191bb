#include "solvers/multigrid/coarse/coarse.h"

#include "solvers/multigrid/coarse/methods.h"
#include "solvers/multigrid/coarse/rows.h"

// GAMG stops early on a matrix that is nearly diagonal, and the diagonal's inverse then serves.
static PetscErrorCode InvertLast(Mat matrix, PetscInt direct_size, Mat *inverse) {
  const PetscInt stalled = 2000;
  PetscInt size;
  Vec diagonal;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(matrix, &size, NULL));
  if (size <= PetscMax(stalled, direct_size)) {
    PetscCall(CreateInverse(matrix, inverse));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(MatCreateVecs(matrix, NULL, &diagonal));
  PetscCall(MatGetDiagonal(matrix, diagonal));
  PetscCall(VecReciprocal(diagonal));
  PetscCall(CreateDiagonalMatrix(diagonal, inverse));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveStage(Form form, const CurlewMultigridSettings *chosen, CurlewLevel *stage) {
  CurlewBackend backend = form->discretization->backend;
  const PetscInt l = chosen->num_degrees - 1;

  PetscFunctionBeginUser;
  stage->smoother = SmoothingOfLevel(&chosen->smoothing, l, stage->smoother.matrix);
  PetscCall(MoveMatrixToBackend(backend, false, &stage->smoother.matrix));
  PetscCall(MatSetOption(stage->smoother.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscCall(MoveMatrixToBackend(backend, true, &stage->prolongation));
  if (!stage->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  stage->potentials = SmoothingOfLevel(&chosen->potential_smoothing, l, stage->potentials.matrix);
  PetscCall(MoveMatrixToBackend(backend, false, &stage->potentials.matrix));
  PetscCall(MatSetOption(stage->potentials.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscCall(MoveMatrixToBackend(backend, true, &stage->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In H1 wide aggregates would cost more than they save, and those that cross a jump would miss floating conductors.
static PetscErrorCode AddStagesWithoutGeometry(Form form, const MultigridPlan *plan, Hierarchy *hierarchy) {
  const bool auxiliary = CurlewFamilyGetInfo(form->space->family)->previous;
  const double jump = 1e3, threshold = !auxiliary && FormFindContrast(form) >= jump ? 0.01 : 0;
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(LastStage(hierarchy)->smoother.matrix, &size, NULL));
  if (size <= plan->chosen.direct_size || !hierarchy->last_mesh) PetscFunctionReturn(PETSC_SUCCESS);
  if (auxiliary) PetscCall(AddAuxiliaryStage(hierarchy, form->space));
  PetscCall(OfferRigidMotions(form, hierarchy->last_mesh, LastStage(hierarchy)->smoother.matrix));
  PetscCall(AddAlgebraicStages(hierarchy, plan, auxiliary, threshold));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLevels(LevelForms forms, const MultigridPlan *plan, CurlewLevel added[], CurlewCycle *cycle) {
  Hierarchy hierarchy = {.stages = added};

  PetscFunctionBeginUser;
  PetscCall(AddGeometricStages(forms, &plan->chosen, &hierarchy));
  PetscCall(AddStagesWithoutGeometry(forms.form, plan, &hierarchy));
  for (int s = 0; s + 1 < hierarchy.count; s++) PetscCall(MoveStage(forms.form, &plan->chosen, &added[s]));
  cycle->num_levels += hierarchy.count - 1;
  PetscCall(InvertLast(LastStage(&hierarchy)->smoother.matrix, plan->chosen.direct_size, &cycle->coarse_inverse));
  PetscCall(MoveMatrixToBackend(cycle->backend, false, &cycle->coarse_inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// cuSPARSE does not promise the same sums in every run, so a deterministic one keeps the matrix on the host.
static PetscErrorCode CreateChosenSolver(LevelForms forms, const MultigridPlan *plan, KSP *ksp) {
  Space space = forms.form->space;
  Mat matrix;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(
      FormCreateAssembled(forms.form, FormGetShape(forms.form).deterministic ? CURLEW_HOST : CURLEW_DEVICE, &matrix));
  PetscCall(OfferRigidMotions(forms.form, space->mesh, matrix));
  PetscCall(KSPCreate(space->mesh->comm, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, plan->prefix));
  PetscCall(KSPAppendOptionsPrefix(*ksp, "coarse_"));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscCall(MatDestroy(&matrix));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, plan->chosen.coarse_type));
  if (!strcmp(plan->chosen.coarse_type, PCHYPRE) && CurlewFamilyGetInfo(space->family)->previous)
    PetscCall(UseHypreAuxiliarySpaces(pc, forms));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseFinishCycle(LevelForms forms, const MultigridPlan *plan, CurlewLevel added[], CurlewCycle *cycle) {
  return plan->chosen.coarse_type[0] ? CreateChosenSolver(forms, plan, &cycle->coarse)
                                     : AddLevels(forms, plan, added, cycle);
}
