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

// Takes over the stage's matrices.
static PetscErrorCode MoveStage(Form form, const CurlewMultigridSettings *chosen, CoarseStage *stage,
                                CurlewLevel *level) {
  CurlewBackend backend = form->discretization->backend;
  const PetscInt l = chosen->num_degrees - 1;

  PetscFunctionBeginUser;
  *level = (CurlewLevel){SmoothingOfLevel(&chosen->smoothing, l, stage->matrix), stage->gradient,
                         SmoothingOfLevel(&chosen->potential_smoothing, l, stage->potentials), stage->prolongation};
  *stage = (CoarseStage){.matrix = NULL};
  PetscCall(MoveMatrixToBackend(backend, false, &level->smoother.matrix));
  PetscCall(MatSetOption(level->smoother.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscCall(MoveMatrixToBackend(backend, true, &level->prolongation));
  if (!level->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MoveMatrixToBackend(backend, false, &level->potentials.matrix));
  PetscCall(MatSetOption(level->potentials.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscCall(MoveMatrixToBackend(backend, true, &level->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In H1 wide aggregates would cost more than they save, and those that cross a jump would miss floating conductors.
static PetscErrorCode AddStagesWithoutGeometry(Form form, const MultigridPlan *plan, Hierarchy *hierarchy) {
  const bool auxiliary = CurlewFamilyGetInfo(form->space->family)->previous;
  const double jump = 1e3, threshold = !auxiliary && FormFindContrast(form) >= jump ? 0.01 : 0;
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(LastStage(hierarchy)->matrix, &size, NULL));
  if (size <= plan->chosen.direct_size || !hierarchy->last_mesh) PetscFunctionReturn(PETSC_SUCCESS);
  if (auxiliary) PetscCall(AddAuxiliaryStage(hierarchy, form->space));
  PetscCall(OfferRigidMotions(form, hierarchy->last_mesh, LastStage(hierarchy)->matrix));
  PetscCall(AddAlgebraicStages(hierarchy, plan, auxiliary, threshold));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLevels(LevelForms forms, const MultigridPlan *plan, CurlewLevel added[], CurlewCycle *cycle) {
  Hierarchy hierarchy;

  PetscFunctionBeginUser;
  PetscCall(HierarchyCreate(forms, &plan->chosen, &hierarchy));
  PetscCall(AddStagesWithoutGeometry(forms.form, plan, &hierarchy));
  for (int s = 0; s + 1 < hierarchy.count; s++)
    PetscCall(MoveStage(forms.form, &plan->chosen, &hierarchy.stages[s], &added[s]));
  cycle->num_levels += hierarchy.count - 1;
  PetscCall(InvertLast(LastStage(&hierarchy)->matrix, plan->chosen.direct_size, &cycle->coarse_inverse));
  PetscCall(MoveMatrixToBackend(cycle->backend, false, &cycle->coarse_inverse));
  PetscCall(HierarchyDestroy(&hierarchy));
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
