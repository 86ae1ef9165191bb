#include "solvers/multigrid/multigrid.h"

#include "forms/derived.h"
#include "forms/transfer.h"
#include "runtime/phases.h"
#include "runtime/runtime.h"
#include "solvers/multigrid/bad_cells/patches.h"
#include "solvers/multigrid/coarse/coarse.h"

static PetscErrorCode CreateSmoother(Form form, const CurlewSmoothing *smoothing, int l, CurlewSmoother *smoother) {
  PetscFunctionBeginUser;
  *smoother = SmoothingOfLevel(smoothing, l, form->matrix);
  PetscCall(form->matrix ? PetscObjectReference((PetscObject)form->matrix)
                         : FormCreateMatrixFree(form, &smoother->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLevel(const CurlewMultigridSettings *chosen, int l, LevelForms fine, Form coarse,
                                  CurlewLevel *level) {
  TransferTarget target;

  PetscFunctionBeginUser;
  PetscCall(CreateSmoother(fine.form, &chosen->smoothing, l, &level->smoother));
  if (chosen->schwarz) PetscCall(SchwarzCreate(fine.form->discretization, &level->smoother));
  PetscCall(TransferTargetCreate(fine.form->discretization, &target));
  PetscCall(TransferCreate(coarse->discretization, &target, &level->prolongation));
  if (fine.potentials) {
    PetscCall(CreateSmoother(fine.potentials, &chosen->potential_smoothing, l, &level->potentials));
    PetscCall(TransferCreate(fine.potentials->discretization, &target, &level->gradient));
  }
  PetscCall(TransferTargetDestroy(&target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddPatches(LevelForms forms, const BadCells *bad, CurlewLevel *level) {
  PetscFunctionBeginUser;
  if (!bad->total) PetscFunctionReturn(PETSC_SUCCESS);
  CallPhase("making patches", CreatePatches(forms.form, bad, level->smoother.matrix, &level->smoother.patches));
  if (level->gradient)
    CallPhase("making patches", CreatePatches(forms.potentials, bad, level->potentials.matrix, &level->potentials.patches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyForms(Form finest, LevelForms *forms) {
  PetscFunctionBeginUser;
  if (forms->form != finest) PetscCall(CurlewFormDestroy(&forms->form));
  PetscCall(CurlewFormDestroy(&forms->potentials));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridCreateCycle(Form form, const CurlewMultigridSettings *settings, const char prefix[],
                                    CurlewCycle *cycle) {
  LevelForms forms = {form, NULL};
  MultigridProblem problem;
  MultigridPlan plan;
  CurlewLevel *levels;
  BadCells bad;

  PetscFunctionBeginUser;
  PetscCall(MultigridMeasure(form, &bad, &problem));
  PetscCall(MultigridPlanCreate(&problem, settings, prefix, &plan));
  PetscCall(PetscCalloc1(CURLEW_MAX_DEGREE + MAX_STAGES, &levels));
  *cycle = (CurlewCycle){.backend = form->discretization->backend,
                         .num_levels = (int)plan.chosen.num_degrees - 1,
                         .levels = levels,
                         .single_precision = PetscBool3ToBool(plan.chosen.single_precision)};
  if (FormHasPotentials(form)) {
    PetscCall(FormCreateOnPotentials(form, &forms.potentials));
    PetscCall(RaiseTinyBeta(form, plan.least_width, forms.potentials));
  }
  for (int l = 0; l < cycle->num_levels; l++) {
    const int degree = (int)plan.chosen.degrees[l + 1];
    LevelForms coarser = {0};
    PetscCall(FormCreateAtDegree(form, degree, &coarser.form));
    PetscCall(CreateLevel(&plan.chosen, l, forms, coarser.form, &levels[l]));
    PetscCall(LevelRequestKernels(&levels[l], cycle->single_precision && !cycle->backend->deterministic));
    PetscCall(AddPatches(forms, &bad, &levels[l]));
    if (forms.potentials) PetscCall(FormCreateAtDegree(forms.potentials, degree, &coarser.potentials));
    PetscCall(DestroyForms(form, &forms));
    forms = coarser;
  }
  const int linear = cycle->num_levels;
  PetscCall(CoarseFinishCycle(forms, &plan, levels + linear, cycle));
  if (linear < cycle->num_levels) PetscCall(AddPatches(forms, &bad, &levels[linear]));
  PetscCall(BadCellsDestroy(&bad));
  PetscCall(DestroyForms(form, &forms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridDestroyCycle(CurlewCycle *cycle) {
  CurlewLevel *levels = (CurlewLevel *)cycle->levels;

  PetscFunctionBeginUser;
  for (CurlewLevel *level = levels; level <= levels + cycle->num_levels; level++) {  // and the one that was inverted
    PetscCall(MatDestroy(&level->smoother.matrix));
    PetscCall(MatDestroy(&level->smoother.model_inverse));
    PetscCall(VecDestroy(&level->smoother.model_diagonal));
    PetscCall(MatDestroy(&level->potentials.matrix));
    PetscCall(PatchSolverDestroy(&level->smoother.patches));
    PetscCall(PatchSolverDestroy(&level->potentials.patches));
    PetscCall(MatDestroy(&level->gradient));
    PetscCall(MatDestroy(&level->prolongation));
  }
  PetscCall(PetscFree(levels));
  PetscCall(MatDestroy(&cycle->coarse_inverse));
  PetscCall(KSPDestroy(&cycle->coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}
