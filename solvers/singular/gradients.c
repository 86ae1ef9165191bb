#include "solvers/singular/gradients.h"

#include "forms/null_space.h"
#include "forms/transfer.h"
#include "miniapp/solver/krylov.h"

PetscErrorCode GradientsCreate(System system, bool multigrid, Gradients *gradients) {
  Components conductors;

  PetscFunctionBeginUser;
  *gradients = (Gradients){.system = system};
  PetscCall(CompanionCreatePoisson(system, multigrid, &gradients->poisson));
  PetscCall(
      TransferCreateBetween(gradients->poisson.system->discretization, system->discretization, &gradients->gradient));
  PetscCall(MatCreateVecs(gradients->poisson.system->matrix, &gradients->potential, &gradients->divergence));
  PetscCall(SystemFindConductors(system, &conductors));
  PetscCall(ComponentsFindAnchored(&conductors, gradients->poisson.system->space, &gradients->grounded));
  PetscCall(NodeSetsCreate(&conductors, NULL, gradients->poisson.system->space, &gradients->conductors));
  PetscCall(ComponentsDestroy(&conductors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GradientsDestroy(Gradients *gradients) {
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(&gradients->mass));
  PetscCall(MatDestroy(&gradients->gradient));
  PetscCall(VecDestroy(&gradients->divergence));
  PetscCall(VecDestroy(&gradients->potential));
  PetscCall(NodeSetsDestroy(&gradients->conductors));
  PetscCall(PetscFree(gradients->grounded));
  PetscCall(CompanionDestroy(&gradients->poisson));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GradientsApplyMass(Gradients *gradients, Vec field, Vec integrals) {
  Discretization discretization = gradients->system->discretization;

  PetscFunctionBeginUser;
  if (!gradients->mass) {
    const Field fields[NUM_ROLES] = {NULL};
    Physics mass = {.qfunction = NULL};
    CurlewOperator op;
    PetscCall(QFunctionCreateBuiltIn(discretization->backend, "mass.h", &mass.qfunction));
    PetscCall(CurlewQFunctionDefine(mass.qfunction, "COMPONENTS", gradients->system->model->dim));
    PetscCall(CurlewQFunctionSetLinear(mass.qfunction));
    PetscCall(PhysicsCreateOperator(discretization, &mass, fields, &op));
    PetscCall(CurlewMatCreate(op, discretization->space->halo, &gradients->mass));
    PetscCall(CurlewOperatorDestroy(&op));
    PetscCall(PhysicsDestroy(&mass));
  }
  PetscCall(MatMult(gradients->mass, field, integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the divergence to the potential. A singular Laplacian allows no much tighter tolerance, so callers solve twice.
static PetscErrorCode SolvePoisson(Gradients *gradients, double absolute) {
  KSPConvergedReason reason;
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(CompanionGetSolver(&gradients->poisson, &ksp));
  PetscCall(NodeSetsRemoveSums(&gradients->poisson.system->floating, NULL, gradients->divergence));
  PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, absolute, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSolve(ksp, gradients->divergence, gradients->potential));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason > 0, gradients->conductors.comm, PETSC_ERR_NOT_CONVERGED,
             "The Poisson problem for the source's divergence did not converge (%s)", KSPConvergedReasons[reason]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The orthogonal projection on the potentials that are constant on each conductor.
static PetscErrorCode Tie(const Gradients *gradients, Vec potential) {
  return NodeSetsAverage(&gradients->conductors, gradients->grounded, potential);
}

static PetscErrorCode PreconditionTied(PC pc, Vec residual, Vec result) {
  const Gradients *gradients;
  PC untied;
  Vec tied;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &gradients));
  PetscCall(KSPGetPC(gradients->poisson.ksp, &untied));
  PetscCall(VecDuplicate(residual, &tied));
  PetscCall(VecCopy(residual, tied));
  PetscCall(Tie(gradients, tied));
  PetscCall(PCApply(untied, tied, result));
  PetscCall(Tie(gradients, result));
  PetscCall(VecDestroy(&tied));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The same problem among those potentials. Only its energy is wanted, whose error is the tolerance squared.
static PetscErrorCode SolveTied(Gradients *gradients) {
  const double tolerance = 1e-3;
  Mat laplacian = gradients->poisson.system->matrix;
  PetscInt most;
  KSP ksp;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetTolerances(gradients->poisson.ksp, NULL, NULL, NULL, &most));
  PetscCall(KSPCreate(gradients->conductors.comm, &ksp));
  PetscCall(KSPSetOperators(ksp, laplacian, laplacian));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(ksp, tolerance, 0, PETSC_CURRENT, most));
  PetscCall(KrylovShowProgress(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, gradients));
  PetscCall(PCShellSetApply(pc, PreconditionTied));
  PetscCall(KSPSolve(ksp, gradients->divergence, gradients->potential));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GradientsRemoveFromField(Gradients *gradients, bool tied, Vec field) {
  Vec work;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(field, &work));
  for (int pass = 0; pass < 2; pass++) {
    PetscCall(GradientsApplyMass(gradients, field, work));
    PetscCall(MatMultTranspose(gradients->gradient, work, gradients->divergence));
    PetscCall(tied ? SolveTied(gradients) : SolvePoisson(gradients, 0));
    PetscCall(MatMult(gradients->gradient, gradients->potential, work));
    PetscCall(VecAXPY(field, -1, work));
  }
  PetscCall(VecDestroy(&work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// After the Poisson problem for the source's divergence has been solved.
static PetscErrorCode AddProjection(Gradients *gradients, const Components *pieces, double squares[]) {
  NodeSets by_piece;

  PetscFunctionBeginUser;
  if (gradients->conductors.count) PetscCall(SolveTied(gradients));
  PetscCall(NodeSetsCreate(pieces, NULL, gradients->poisson.system->space, &by_piece));
  PetscCall(NodeSetsAddProducts(&by_piece, gradients->potential, gradients->divergence, squares));
  PetscCall(NodeSetsDestroy(&by_piece));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The projection itself is not what is subtracted. It ends on the conductors, so the source would drive a current
// through them, whose energy grows without bound as beta falls. The gradient that is subtracted has the same divergence
// outside them, and passes through them.
PetscErrorCode GradientsRemoveDivergence(Gradients *gradients, const Components *pieces, Vec source, Vec removed,
                                         double squares[]) {
  const double negligible = 1e-14, rounding = 1e-16;
  double source_norm, norm;
  Vec wanted, integrals;

  PetscFunctionBeginUser;
  PetscCall(MatMultTranspose(gradients->gradient, source, gradients->divergence));
  PetscCall(Tie(gradients, gradients->divergence));
  PetscCall(VecNorm(gradients->divergence, NORM_2, &norm));
  PetscCall(VecNorm(source, NORM_2, &source_norm));
  if (norm <= negligible * source_norm) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDuplicate(source, &integrals));
  PetscCall(VecDuplicate(gradients->divergence, &wanted));
  PetscCall(VecCopy(gradients->divergence, wanted));
  for (int pass = 0; pass < 2; pass++) {
    PetscCall(SolvePoisson(gradients, rounding * source_norm));
    PetscCall(MatMultAdd(gradients->gradient, gradients->potential, removed, removed));
    PetscCall(GradientsApplyMass(gradients, removed, integrals));
    if (pass > 0) break;
    PetscCall(AddProjection(gradients, pieces, squares));
    PetscCall(MatMultTranspose(gradients->gradient, integrals, gradients->divergence));
    PetscCall(VecAYPX(gradients->divergence, -1, wanted));
  }
  PetscCall(VecAXPY(source, -1, integrals));
  PetscCall(VecDestroy(&wanted));
  PetscCall(VecDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
