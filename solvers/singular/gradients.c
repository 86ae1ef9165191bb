#include "solvers/singular/curl_free.h"

#include "forms/derived.h"
#include "forms/matrix.h"
#include "forms/null_space.h"
#include "forms/transfer.h"
#include "parallel/matrix.h"
#include "solvers/krylov.h"

PetscErrorCode GradientsCreate(Form form, KSP outer, Incompatibility *part, Gradients *gradients) {
  Components conductors;

  PetscFunctionBeginUser;
  *gradients = (Gradients){.form = form, .part = part, .outer = outer};
  PetscCall(FormCreateBeside(form, CurlewFamilyGetInfo(form->space->family)->previous->family, &gradients->poisson));
  PetscCall(CurlewFormAddTerm(gradients->poisson, &(CurlewTerm){.built_in = "laplace"}));
  PetscCall(CurlewFormGetMatrix(gradients->poisson, NULL));
  PetscCall(TransferCreateBetween(gradients->poisson->discretization, form->discretization, &gradients->gradient));
  PetscCall(MatRequestKernels(gradients->gradient, FOR_PRODUCTS));
  PetscCall(MatCreateVecs(gradients->poisson->matrix, &gradients->potential, &gradients->divergence));
  PetscCall(FormFindConductors(form, &conductors));
  PetscCall(ComponentsFindAnchored(&conductors, gradients->poisson->space, &gradients->grounded));
  PetscCall(NodeSetsCreate(form->discretization->backend, &conductors, NULL, gradients->poisson->space,
                           &gradients->conductors));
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
  PetscCall(KSPDestroy(&gradients->ksp));
  PetscCall(CurlewFormDestroy(&gradients->poisson));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Multigrid would invert a tiny matrix outright, and the search for null vectors needs a definite preconditioner.
PetscErrorCode GradientsCreateSolver(const Gradients *gradients, Form form, KSP *ksp) {
  const PetscInt64 tiny = 1000;
  IterationWatcher *watcher;
  const char *prefix;
  Mat matrix;
  PC multigrid, pc;

  PetscFunctionBeginUser;
  PetscCall(CurlewKSPCreate(form->space->mesh->comm, form->discretization->backend, ksp));
  PetscCall(KrylovGetMultigrid(gradients->outer, &multigrid));
  if (!multigrid || form->space->global_size <= tiny) {
    PetscCall(KSPGetPC(*ksp, &pc));
    PetscCall(PCSetType(pc, PCJACOBI));
    PetscCall(KSPSetTolerances(*ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, MOST_ITERATIONS));
  }
  PetscCall(KSPGetOptionsPrefix(gradients->outer, &prefix));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPAppendOptionsPrefix(*ksp, "projection_"));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(KrylovGetWatcher(gradients->outer, &watcher));
  PetscCall(KrylovSetWatcher(*ksp, watcher));
  PetscCall(CurlewFormGetMatrix(form, &matrix));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GradientsApplyMass(Gradients *gradients, Vec field, Vec integrals) {
  Discretization discretization = gradients->form->discretization;

  PetscFunctionBeginUser;
  if (!gradients->mass) {
    CurlewOperator op;
    FormTerm mass;
    PetscCall(FormTermCreate(discretization, &(CurlewTerm){.built_in = "mass"}, &mass));
    PetscCall(FormTermCreateOperator(discretization, &mass, &op));
    PetscCall(CurlewMatCreate(op, discretization->space->halo, &gradients->mass));
    PetscCall(CurlewOperatorDestroy(&op));
    PetscCall(FormTermDestroy(&mass));
  }
  PetscCall(MatMult(gradients->mass, field, integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the divergence to the potential. A singular Laplacian allows no tolerance near rounding, so callers solve twice.
static PetscErrorCode SolvePoisson(Gradients *gradients, double absolute) {
  KSPConvergedReason reason;

  PetscFunctionBeginUser;
  if (!gradients->ksp) PetscCall(GradientsCreateSolver(gradients, gradients->poisson, &gradients->ksp));
  KSP ksp = gradients->ksp;
  PetscCall(NodeSetsRemoveSums(&gradients->poisson->floating, NULL, gradients->divergence));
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
  PetscCall(KSPGetPC(gradients->ksp, &untied));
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
  Mat laplacian = gradients->poisson->matrix;
  IterationWatcher *watcher;
  PetscInt most;
  KSP ksp;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetTolerances(gradients->ksp, NULL, NULL, NULL, &most));
  PetscCall(KSPCreate(gradients->conductors.comm, &ksp));
  PetscCall(KSPSetOperators(ksp, laplacian, laplacian));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(ksp, tolerance, 0, PETSC_CURRENT, most));
  PetscCall(KrylovGetWatcher(gradients->outer, &watcher));
  PetscCall(KrylovSetWatcher(ksp, watcher));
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

PetscErrorCode GradientsAddSquares(const Gradients *gradients, Space space, Vec field, Vec integrals) {
  NodeSets by_piece;

  PetscFunctionBeginUser;
  PetscCall(NodeSetsCreate(gradients->form->discretization->backend, &gradients->part->pieces, NULL, space, &by_piece));
  PetscCall(NodeSetsAddProducts(&by_piece, field, integrals, gradients->part->squares));
  PetscCall(NodeSetsDestroy(&by_piece));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The projection itself is not what is subtracted. It ends on the conductors, so the source would drive a current
// through them, whose energy grows without bound as beta falls. The gradient that is subtracted has the same divergence
// outside them, and passes through them.
PetscErrorCode GradientsRemoveDivergence(Gradients *gradients, Vec source, Vec removed) {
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
    if (gradients->conductors.count) PetscCall(SolveTied(gradients));
    PetscCall(GradientsAddSquares(gradients, gradients->poisson->space, gradients->potential, gradients->divergence));
    PetscCall(MatMultTranspose(gradients->gradient, integrals, gradients->divergence));
    PetscCall(VecAYPX(gradients->divergence, -1, wanted));
  }
  PetscCall(VecAXPY(source, -1, integrals));
  PetscCall(VecDestroy(&wanted));
  PetscCall(VecDestroy(&integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
