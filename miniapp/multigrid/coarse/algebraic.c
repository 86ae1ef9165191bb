// Algebraic multigrid for H1.
#include "miniapp/multigrid/coarse/methods.h"

// GAMG makes its levels in its set-up. Its factorisation of the last would run on the host, and fail if singular.
static PetscErrorCode SetUpLevels(PC pc, Mat matrix, const Settings *settings) {
  const PetscInt stalled = 2000;  // coarsening may stop early, on a matrix that is nearly diagonal
  PetscBool known, symmetric = PETSC_FALSE;
  PetscInt levels, size;

  PetscFunctionBeginUser;
  // Rounding can leave an entry zero and its mirror not. GAMG evens out its graph only if it doubts the symmetry.
  PetscCall(MatIsSymmetricKnown(matrix, &known, &symmetric));
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_FALSE));
  PetscCall(MatSetOption(matrix, MAT_STRUCTURALLY_SYMMETRIC, PETSC_FALSE));
  PetscCall(PCSetUp(pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  for (PetscInt l = 0; l < levels; l++) {
    Stage stage = {.matrix = NULL};
    KSP ksp;
    PetscCall(PCMGGetSmoother(pc, l, &ksp));
    PetscCall(KSPGetOperators(ksp, &stage.matrix, NULL));
    PetscCall(MatSetOption(stage.matrix, MAT_SYMMETRIC, known && symmetric));
    PetscCall(MatGetSize(stage.matrix, &size, NULL));
    PetscCall(l == 0 && size <= stalled ? UseInverse(ksp) : UseSmoother(ksp, settings, &stage));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSetUp(ksp));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UseAlgebraicMultigrid(KSP ksp, const Settings *settings) {
  PetscReal threshold = 0;  // drops the stored zeros between components
  PetscBool gamg;
  PetscInt size;
  Mat matrix;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetOperators(ksp, &matrix, NULL));
  PetscCall(MatGetSize(matrix, &size, NULL));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetCoarseEqLim(pc, settings->direct_size));
  PetscCall(PCGAMGSetThreshold(pc, &threshold, 1));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &gamg));
  if (gamg && size <= settings->direct_size) {
    PetscCall(UseInverse(ksp));
  } else if (gamg) {
    PetscCall(SetUpLevels(pc, matrix, settings));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
