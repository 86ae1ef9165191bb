#include "solvers/multigrid/multigrid.h"

#include "forms/transfer.h"
#include "solvers/multigrid/coarse/coarse.h"
#include "solvers/multigrid/schwarz.h"
#include "solvers/multigrid/tiny_beta.h"

static PetscErrorCode CreateSmoother(System system, const Level *level, const Smoothing *smoothing, int l,
                                     CurlewSmoother *smoother) {
  PetscFunctionBeginUser;
  *smoother = SmoothingOfLevel(smoothing, l, system->matrix);
  PetscCall(level->borrowed ? PetscObjectReference((PetscObject)system->matrix)
                            : CurlewMatCreate(level->op, level->space->halo, &smoother->matrix));
  if (!level->borrowed) PetscCall(MatSetOption(smoother->matrix, MAT_SYMMETRIC, system->symmetric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCycleLevel(System system, const Settings *settings, int l, const Level *fine,
                                       const Level *coarse, CurlewLevel *created) {
  Target target;

  PetscFunctionBeginUser;
  PetscCall(CreateSmoother(system, fine, &settings->smoothing, l, &created->smoother));
  if (settings->schwarz) PetscCall(SchwarzCreate(fine->discretization, &created->smoother));
  PetscCall(TargetCreate(fine->discretization, &target));
  PetscCall(TransferCreate(coarse->discretization, &target, &created->prolongation));
  if (HasPotentials(system)) {
    Level potentials;
    PetscCall(LevelCreate(system, CURLEW_H1, fine->space->degree, &potentials));
    PetscCall(CreateSmoother(system, &potentials, &settings->potential_smoothing, l, &created->potentials));
    PetscCall(TransferCreate(potentials.discretization, &target, &created->gradient));
    PetscCall(LevelDestroy(&potentials));
  }
  PetscCall(TargetDestroy(&target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyCycleLevel(CurlewLevel *level) {
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(&level->smoother.matrix));
  PetscCall(MatDestroy(&level->smoother.model_inverse));
  PetscCall(VecDestroy(&level->smoother.model_diagonal));
  PetscCall(MatDestroy(&level->potentials.matrix));
  PetscCall(MatDestroy(&level->gradient));
  PetscCall(MatDestroy(&level->prolongation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridSetUp(PC pc, System system) {
  const CurlewFamily family = system->space->family;
  CurlewLevel levels[MAX_DEGREES + MAX_STAGES] = {0};
  Settings settings;
  Level level;

  PetscFunctionBeginUser;
  PetscCall(SettingsRead(system, &settings));
  if (HasPotentials(system)) PetscCall(RaiseTinyBeta(system, settings.least_width));
  CurlewCycle cycle = {.backend = system->discretization->backend,
                       .num_levels = (int)settings.num_degrees - 1,
                       .levels = levels,
                       .single_precision = settings.single_precision};
  PetscCall(LevelCreate(system, family, system->space->degree, &level));
  for (int l = 0; l < cycle.num_levels; l++) {
    Level coarser;
    PetscCall(LevelCreate(system, family, (int)settings.degrees[l + 1], &coarser));
    PetscCall(CreateCycleLevel(system, &settings, l, &level, &coarser, &levels[l]));
    PetscCall(LevelDestroy(&level));
    level = coarser;
  }
  PetscCall(CoarseFinishCycle(system, &settings, &level, levels + cycle.num_levels, &cycle));
  PetscCall(LevelDestroy(&level));
  PetscCall(CurlewPCSetMultigrid(pc, &cycle));
  PetscCall(MatDestroy(&cycle.coarse_inverse));
  PetscCall(KSPDestroy(&cycle.coarse));
  for (int l = 0; l < cycle.num_levels; l++) PetscCall(DestroyCycleLevel(&levels[l]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
