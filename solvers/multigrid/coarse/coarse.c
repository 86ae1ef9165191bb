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
  PetscCall(MatCreateFromDiagonal(diagonal, inverse));
  PetscCall(VecDestroy(&diagonal));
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

// In H1 wide aggregates would cost more than they save, and those that cross a jump would miss floating conductors.
static PetscErrorCode AddStagesWithoutGeometry(System system, PetscInt direct_size, Hierarchy *hierarchy) {
  const bool auxiliary = system->space->family == CURLEW_HCURL;
  const double jump = 1e3, threshold = !auxiliary && SystemFindContrast(system) >= jump ? 0.01 : 0;
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(LastStage(hierarchy)->matrix, &size, NULL));
  if (size <= direct_size || !hierarchy->last_mesh) PetscFunctionReturn(PETSC_SUCCESS);
  if (auxiliary) PetscCall(AddAuxiliaryStage(hierarchy, system));
  PetscCall(AddAlgebraicStages(hierarchy, direct_size, auxiliary, threshold));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLevels(System system, const Settings *settings, const Level *level, CurlewLevel added[],
                                CurlewCycle *cycle) {
  Hierarchy hierarchy;

  PetscFunctionBeginUser;
  PetscCall(HierarchyCreate(system, settings, level, &hierarchy));
  PetscCall(AddStagesWithoutGeometry(system, settings->direct_size, &hierarchy));
  for (int s = 0; s + 1 < hierarchy.count; s++) PetscCall(MoveStage(system, settings, &hierarchy.stages[s], &added[s]));
  cycle->num_levels += hierarchy.count - 1;
  PetscCall(InvertLast(LastStage(&hierarchy)->matrix, settings->direct_size, &cycle->coarse_inverse));
  PetscCall(MatMoveToBackend(cycle->backend, false, &cycle->coarse_inverse));
  PetscCall(HierarchyDestroy(&hierarchy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// cuSPARSE does not promise the same sums in every run, so a deterministic one keeps the matrix on the host.
static PetscErrorCode CreateChosenSolver(System system, const Level *level, PCType type, KSP *ksp) {
  const CurlewMemory memory = system->options->deterministic ? CURLEW_HOST : CURLEW_DEVICE;
  Mat matrix;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(CurlewMatCreateAssembled(level->op, level->space->halo, memory, &matrix));
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, system->symmetric));
  PetscCall(KSPCreate(level->space->mesh->comm, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, "coarse_"));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscCall(MatDestroy(&matrix));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, type));
  if (!strcmp(type, PCHYPRE) && system->space->family == CURLEW_HCURL) PetscCall(UseHypreAuxiliarySpaces(pc, system));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseFinishCycle(System system, const Settings *settings, const Level *level, CurlewLevel added[],
                                 CurlewCycle *cycle) {
  char type[64] = "";

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-coarse_pc_type", type, sizeof type, NULL));
  PetscCall(type[0] ? CreateChosenSolver(system, level, type, &cycle->coarse)
                    : AddLevels(system, settings, level, added, cycle));
  PetscFunctionReturn(PETSC_SUCCESS);
}
