// Smoothers and V-cycles on assembled matrices.
#include "miniapp/multigrid/coarse/methods.h"
#include "miniapp/multigrid/coarse/rows.h"

PetscErrorCode PreconditionByProduct(KSP ksp, Mat *inverse) {
  Mat matrix;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetOperators(ksp, &matrix, NULL));
  PetscCall(KSPSetOperators(ksp, matrix, *inverse));
  PetscCall(MatDestroy(inverse));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCMAT));
  PetscCall(PCMatSetApplyOperation(pc, MATOP_MULT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// D^-1 + G D_potentials^-1 G^T as one matrix, so that a step costs no more calls than Jacobi's.
static PetscErrorCode CreateHiptmairMatrix(const Stage *stage, Mat *smoother) {
  Mat transpose;
  Vec inverse;

  PetscFunctionBeginUser;
  PetscCall(MatTranspose(stage->gradient, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(CreateInverseDiagonal(stage->potentials, &inverse));
  PetscCall(MatDiagonalScale(transpose, inverse, NULL));
  PetscCall(VecDestroy(&inverse));
  PetscCall(MatMatMult(stage->gradient, transpose, MAT_INITIAL_MATRIX, PETSC_DETERMINE, smoother));
  PetscCall(MatProductClear(*smoother));
  PetscCall(MatDestroy(&transpose));
  PetscCall(CreateInverseDiagonal(stage->matrix, &inverse));
  PetscCall(MatAddDiagonal(*smoother, inverse));
  PetscCall(VecDestroy(&inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UseSmoother(KSP ksp, const Settings *settings, const Stage *stage) {
  Mat smoother;
  PC pc;

  PetscFunctionBeginUser;
  if (stage->gradient) {
    PetscCall(CreateHiptmairMatrix(stage, &smoother));
    PetscCall(PreconditionByProduct(ksp, &smoother));
  } else {
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCJACOBI));
  }
  PetscCall(UseChebyshev(ksp, stage, settings->coarse_steps, settings->coarse_range));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UseCycle(KSP ksp, const Settings *settings, int count, const Stage stages[], KSP *last) {
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCMG));
  PetscCall(PCMGSetLevels(pc, count, NULL));
  for (int s = 0; s < count; s++) {
    const PetscInt level = count - 1 - s;
    PetscCall(PCMGGetSmoother(pc, level, last));
    PetscCall(KSPSetOperators(*last, stages[s].matrix, stages[s].matrix));
    if (level == 0) break;
    PetscCall(PCMGSetInterpolation(pc, level, stages[s].prolongation));
    PetscCall(UseSmoother(*last, settings, &stages[s]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
