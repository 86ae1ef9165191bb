#include "solvers/multigrid/coarse/coarse.h"

#include "operators/runtime/phases.h"
#include "solvers/multigrid/coarse/methods.h"

// Algebraic levels keep their own smoothing, unless some was asked for.
static PetscErrorCode FinishStage(Form form, const CurlewMultigridSettings *chosen, bool algebraic,
                                  CurlewLevel *stage) {
  const PetscInt l = chosen->num_degrees - 1;
  const bool asked = chosen->smoothing.num_steps || chosen->smoothing.num_ranges;

  PetscFunctionBeginUser;
  if (asked || !algebraic) stage->smoother = SmoothingOfLevel(&chosen->smoothing, l, stage->smoother.matrix);
  PetscCall(MatSetOption(stage->smoother.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  if (!stage->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  stage->potentials = SmoothingOfLevel(&chosen->potential_smoothing, l, stage->potentials.matrix);
  PetscCall(MatSetOption(stage->potentials.matrix, MAT_SYMMETRIC, form->traits.symmetric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddStagesWithoutGeometry(Form form, const MultigridPlan *plan, Hierarchy *hierarchy) {
  const bool auxiliary = CurlewFamilyGetInfo(form->space->family)->previous;
  const PetscBool3 gamg = plan->chosen.gamg;
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(GetLastSize(hierarchy, &size));
  if (size <= plan->chosen.direct_size || !hierarchy->last_mesh) PetscFunctionReturn(PETSC_SUCCESS);
  if (auxiliary) CallPhase("making auxiliary spaces", AddAuxiliaryStage(hierarchy, form));
  if (gamg == PETSC_BOOL3_UNKNOWN ? MayBeSolid(form) : gamg == PETSC_BOOL3_TRUE)
    CallPhase("making algebraic levels", AddGamgStages(hierarchy, form, plan));
  CallPhase("making algebraic levels",
            AddClassicalStages(hierarchy, plan->chosen.direct_size, form->traits.singular && !auxiliary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLevels(LevelForms forms, const MultigridPlan *plan, CurlewLevel added[], CurlewCycle *cycle) {
  Hierarchy hierarchy = {.stages = added};

  PetscFunctionBeginUser;
  PetscCall(AddGeometricStages(forms, &plan->chosen, &hierarchy));
  const int geometric = hierarchy.count;
  PetscCall(AddStagesWithoutGeometry(forms.form, plan, &hierarchy));
  for (int s = 0; s + 1 < hierarchy.count; s++)
    PetscCall(FinishStage(forms.form, &plan->chosen, s >= geometric, &added[s]));
  cycle->num_levels += hierarchy.count - 1;
  CallPhase("inverting the last level", CreateInverse(LastStage(&hierarchy)->smoother.matrix, &cycle->coarse_inverse));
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
