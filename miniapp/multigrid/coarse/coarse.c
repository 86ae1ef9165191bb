#include "miniapp/multigrid/coarse/coarse.h"

#include "miniapp/multigrid/coarse/methods.h"
#include "miniapp/multigrid/coarse/rows.h"

static PetscErrorCode CreateSolver(Mat matrix, KSP *ksp, PC *pc) {
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), ksp));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscCall(KSPGetPC(*ksp, pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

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
  PetscCall(MatCreateFromDiagonal(diagonal, inverse));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLastSolver(CurlewBackend backend, Mat matrix, PetscInt direct_size, KSP *ksp) {
  Mat inverse;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(InvertLast(matrix, direct_size, &inverse));
  PetscCall(MatMoveToBackend(backend, false, &inverse));
  PetscCall(CreateSolver(inverse, ksp, &pc));
  PetscCall(PCSetType(pc, PCMAT));
  PetscCall(PCMatSetApplyOperation(pc, MATOP_MULT));
  PetscCall(MatDestroy(&inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes over the stage's matrices.
static PetscErrorCode MoveStage(System system, const Settings *settings, Stage *stage, CurlewLevel *level) {
  CurlewBackend backend = system->discretization->backend;
  const PetscInt l = settings->num_degrees - 1;

  PetscFunctionBeginUser;
  *level = (CurlewLevel){SmoothingOfLevel(&settings->smoothing, l, stage->matrix), stage->gradient,
                         SmoothingOfLevel(&settings->potential_smoothing, l, stage->potentials), stage->prolongation};
  *stage = (Stage){.matrix = NULL};
  PetscCall(MatMoveToBackend(backend, false, &level->smoother.matrix));
  PetscCall(MatSetOption(level->smoother.matrix, MAT_SYMMETRIC, system->symmetric));
  PetscCall(MatMoveToBackend(backend, true, &level->prolongation));
  if (!level->gradient) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMoveToBackend(backend, false, &level->potentials.matrix));
  PetscCall(MatSetOption(level->potentials.matrix, MAT_SYMMETRIC, system->symmetric));
  PetscCall(MatMoveToBackend(backend, true, &level->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddStagesWithoutGeometry(System system, PetscInt direct_size, Hierarchy *hierarchy) {
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(LastStage(hierarchy)->matrix, &size, NULL));
  if (size <= direct_size || !hierarchy->last_mesh) PetscFunctionReturn(PETSC_SUCCESS);
  if (system->space->family == CURLEW_HCURL) PetscCall(AddAuxiliaryStage(hierarchy, system));
  PetscCall(AddAlgebraicStages(hierarchy, direct_size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCycle(System system, const Settings *settings, const Level *level, KSP *ksp) {
  CurlewLevel levels[MAX_STAGES] = {0};
  CurlewCycle cycle = {.levels = levels};
  Hierarchy hierarchy;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(HierarchyCreate(system, settings, level, &hierarchy));
  PetscCall(AddStagesWithoutGeometry(system, settings->direct_size, &hierarchy));
  cycle.num_levels = hierarchy.count - 1;
  for (int s = 0; s < cycle.num_levels; s++) PetscCall(MoveStage(system, settings, &hierarchy.stages[s], &levels[s]));
  PetscCall(CreateLastSolver(system->discretization->backend, LastStage(&hierarchy)->matrix, settings->direct_size,
                             cycle.num_levels ? &cycle.coarse : ksp));
  PetscCall(HierarchyDestroy(&hierarchy));
  if (!cycle.num_levels) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateSolver(levels[0].smoother.matrix, ksp, &pc));
  PetscCall(CurlewPCSetMultigrid(pc, &cycle));
  PetscCall(ReleaseCycle(cycle.num_levels, levels, &cycle.coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// cuSPARSE does not promise the same sums in every run, so a deterministic one keeps the matrix on the host.
static PetscErrorCode CreateChosenSolver(System system, const Level *level, PCType type, KSP *ksp) {
  const CurlewMemory memory = system->options->deterministic ? CURLEW_HOST : CURLEW_DEVICE;
  Mat matrix;
  KSP chosen;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(CurlewMatCreateAssembled(level->op, level->space->halo, memory, &matrix));
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, system->symmetric));
  PetscCall(CreateSolver(matrix, &chosen, &pc));
  PetscCall(MatDestroy(&matrix));
  PetscCall(KSPSetOptionsPrefix(chosen, "coarse_"));
  PetscCall(PCSetType(pc, type));
  if (!strcmp(type, PCHYPRE) && system->space->family == CURLEW_HCURL) PetscCall(UseHypreAuxiliarySpaces(pc, system));
  PetscCall(KSPSetFromOptions(chosen));
  PetscCall(KSPSetUp(chosen));
  PetscCall(KSPSetUpOnBlocks(chosen));

  PetscCall(CurlewMatCreate(level->op, level->space->halo, &matrix));
  PetscCall(CreateSolver(matrix, ksp, &pc));
  PetscCall(MatDestroy(&matrix));
  PetscCall(PCWrapSolver(pc, chosen));
  PetscCall(KSPDestroy(&chosen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseCreate(System system, const Settings *settings, const Level *level, KSP *ksp) {
  char type[64] = "";

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-coarse_pc_type", type, sizeof type, NULL));
  PetscCall(type[0] ? CreateChosenSolver(system, level, type, ksp) : CreateCycle(system, settings, level, ksp));
  PetscCall(KSPSetUp(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
