// The V-cycle as a PETSc PC.
#include <petsc/private/pcimpl.h>

#include "multigrid/cycle.h"

static PetscErrorCode Apply(PC pc, Vec r, Vec z) {
  return MultigridApply(pc->data, r, z);
}

static PetscErrorCode SetUp(PC pc) {
  Multigrid *mg = pc->data;
  CurlewBackend backend = mg->mixer.backend;

  PetscFunctionBeginUser;
  PetscCheck(mg->num_levels, PetscObjectComm((PetscObject)pc), PETSC_ERR_ORDER, "Call CurlewPCSetMultigrid first");
  if (mg->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsGetBool(NULL, ((PetscObject)pc)->prefix, "-pc_curlewmg_timing", &mg->timed, NULL));
  mg->single = mg->single && !backend->deterministic;
  for (Level *level = mg->levels; level < mg->levels + mg->num_levels; level++) {
    PetscCall(SmootherAnalyse(&level->smoother, &mg->single));
    if (level->gradient) PetscCall(SmootherAnalyse(&level->potentials, &mg->single));
  }
  for (Level *level = mg->levels; level < mg->levels + mg->num_levels; level++) {
    PetscCall(SmootherCreateVectors(&level->smoother, mg->single));
    if (level->gradient) PetscCall(SmootherCreateVectors(&level->potentials, mg->single));
  }
  mg->coarse_size = mg->levels[mg->num_levels - 1].prolongation->forward->in.owned;
  PetscCall(CurlewAllocate(backend, mg->coarse_size * NumberBytes(mg->single), &mg->coarse_numbers));
  PetscCall(CurlewVecCreate(backend, PetscObjectComm((PetscObject)pc), (PetscInt)mg->coarse_size, &mg->coarse_b));
  PetscCall(VecDuplicate(mg->coarse_b, &mg->coarse_x));
  PetscCall(KSPSetUp(mg->coarse));
  mg->ready = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewSmoother(const Smoother *smoother, const char name[], PetscViewer viewer) {
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(smoother->given.matrix, &size, NULL));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  %s: %" PetscInt_FMT " unknowns, %d steps on %s, largest eigenvalue %.3g, range %g\n", name, size,
      smoother->given.steps, smoother->model_inverse ? "a model's inverse" : "the diagonal",
      smoother->largest_eigenvalue, smoother->given.range));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode View(PC pc, PetscViewer viewer) {
  Multigrid *mg = pc->data;
  const double to_ms = 1e3 / PetscMax(mg->cycles - 1, 1);
  PetscBool ascii;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii || !mg->num_levels) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  V-cycle in %s precision\n", mg->single ? "single" : "double"));
  for (const Level *level = mg->levels; level < mg->levels + mg->num_levels; level++) {
    PetscCall(ViewSmoother(&level->smoother, "level", viewer));
    if (level->gradient) PetscCall(ViewSmoother(&level->potentials, "  potentials", viewer));
    if (mg->timed)
      PetscCall(PetscViewerASCIIPrintf(viewer, "    ms a cycle: smoothing %.3f, potentials %.3f, transfers %.3f\n",
                                       to_ms * level->seconds[SMOOTHING], to_ms * level->seconds[POTENTIALS],
                                       to_ms * level->seconds[TRANSFERS]));
  }
  if (mg->timed)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  ms a cycle: coarse solve %.3f\n", to_ms * mg->coarse_seconds));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(KSPView(mg->coarse, viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reset(PC pc) {
  Multigrid *mg = pc->data;

  PetscFunctionBeginUser;
  for (int l = 0; l < mg->num_levels; l++) {
    PetscCall(SmootherDestroy(&mg->levels[l].smoother));
    PetscCall(SmootherDestroy(&mg->levels[l].potentials));
    PetscCall(MatDestroy(&mg->levels[l].gradient_mat));
    PetscCall(MatDestroy(&mg->levels[l].prolongation_mat));
  }
  if (mg->coarse_numbers) PetscCall(CurlewFree(mg->mixer.backend, &mg->coarse_numbers));
  PetscCall(VecDestroy(&mg->coarse_b));
  PetscCall(VecDestroy(&mg->coarse_x));
  PetscCall(KSPDestroy(&mg->coarse));
  PetscCall(PetscFree(mg->levels));
  *mg = (Multigrid){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(PC pc) {
  PetscFunctionBeginUser;
  PetscCall(Reset(pc));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) {
  Multigrid *mg;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&mg));
  pc->data = mg;
  pc->ops->setup = SetUp;
  pc->ops->apply = pc->ops->applytranspose = Apply;
  pc->ops->view = View;
  pc->ops->reset = Reset;
  pc->ops->destroy = Destroy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HoldModel(Smoother *smoother) {
  ShellMatrix *shell;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectReference((PetscObject)smoother->given.model_inverse));
  PetscCall(GetShellMatrix(smoother->given.model_inverse, &shell));
  PetscCheck(shell && !shell->transpose && shell->forward->op && shell->forward->in.owned == smoother->size &&
                 smoother->given.model_diagonal,
             PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A model's inverse must come from CurlewMatCreate, fit its level, and have the model's diagonal with it");
  smoother->model_inverse = shell->forward;
  smoother->first_private = PetscMax(smoother->first_private, shell->forward->first_private);
  PetscCall(MatCreateVecs(smoother->given.matrix, &smoother->model_scale, NULL));
  PetscCall(VecCopy(smoother->given.model_diagonal, smoother->model_scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HoldSmoother(Multigrid *mg, CurlewSmoother given, Smoother *smoother) {
  ShellMatrix *shell;

  PetscFunctionBeginUser;
  PetscCall(GetShellMatrix(given.matrix, &shell));
  PetscCheck(shell && !shell->transpose && given.steps > 0 && given.range > 1, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A smoother needs a matrix from CurlewMatCreate or a copy, at least one step, and a range above 1");
  PetscCall(PetscObjectReference((PetscObject)given.matrix));
  mg->mixer.backend = shell->forward->backend;
  mg->single = mg->single && !shell->forward->sparse;
  *smoother = (Smoother){.given = given,
                         .mixer = &mg->mixer,
                         .distributed = shell->forward,
                         .size = shell->forward->in.owned,
                         .first_private = shell->forward->first_private};
  if (given.model_inverse) PetscCall(HoldModel(smoother));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `from` is NULL where the transfer comes from the coarse solver.
static PetscErrorCode HoldTransfer(Multigrid *mg, Mat given, const Smoother *from, const Smoother *to, Mat *held,
                                   ShellMatrix **shell) {
  PetscFunctionBeginUser;
  PetscCall(GetShellMatrix(given, shell));
  PetscCheck(*shell && (*shell)->transpose && (*shell)->forward->out.owned == to->size &&
                 (!from || (*shell)->forward->in.owned == from->size),
             PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A transfer must come from CurlewMatCreateTransfer or be a copy, and fit its two levels");
  PetscCall(PetscObjectReference((PetscObject)given));
  *held = given;
  mg->single = mg->single && !(*shell)->forward->sparse;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewPCSetMultigrid(PC pc, const CurlewCycle *cycle) {
  PetscFunctionBeginUser;
  PetscCheck(cycle->num_levels > 0 && cycle->coarse, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A cycle needs a level and a coarse solver");
  PetscCall(PCRegister(PCCURLEWMG, Create));
  PetscCall(PCSetType(pc, PCCURLEWMG));
  PetscCall(PetscObjectReference((PetscObject)cycle->coarse));
  PetscCall(Reset(pc));
  pc->setupcalled = PETSC_FALSE;
  Multigrid *mg = pc->data;
  *mg = (Multigrid){.num_levels = cycle->num_levels, .single = cycle->single_precision, .coarse = cycle->coarse};
  PetscCall(PetscCalloc1(mg->num_levels, &mg->levels));
  for (int l = mg->num_levels - 1; l >= 0; l--) {
    const CurlewLevel *given = &cycle->levels[l];
    Level *level = &mg->levels[l];
    PetscCall(HoldSmoother(mg, given->smoother, &level->smoother));
    PetscCall(HoldTransfer(mg, given->prolongation, l + 1 < mg->num_levels ? &level[1].smoother : NULL,
                           &level->smoother, &level->prolongation_mat, &level->prolongation));
    if (!given->gradient) continue;
    PetscCall(HoldSmoother(mg, given->potentials, &level->potentials));
    PetscCall(HoldTransfer(mg, given->gradient, &level->potentials, &level->smoother, &level->gradient_mat,
                           &level->gradient));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
