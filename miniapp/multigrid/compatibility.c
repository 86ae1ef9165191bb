// With A the matrix and B the preconditioner, the compatible load nearest to b in the norm of B is the c in the range
// of A with A B c = A B b. That system is always compatible, and conjugate gradients solve it without knowing the null
// space: constants on each floating part, gradients where beta is zero, and the harmonic fields of holes.
#include "miniapp/multigrid/compatibility.h"

#include <math.h>

typedef struct {
  Mat matrix;
  PC pc;
  Vec rest;                     // b - c
  Vec residual, direction;      // of the system for c
  Vec preconditioned, product;  // B and A B of the direction
  Vec work;
} Projection;

static PetscErrorCode Project(const Projection *p, double tolerance, PetscInt max_iterations, double *rest_norm) {
  const double rounding = 1e-14;
  double rz = 1, load_norm, first_norm, norm;

  PetscFunctionBeginUser;
  PetscCall(VecNorm(p->rest, NORM_2, &load_norm));
  PetscCall(PCApply(p->pc, p->rest, p->work));
  PetscCall(MatMult(p->matrix, p->work, p->residual));
  PetscCall(VecNorm(p->residual, NORM_2, &first_norm));
  *rest_norm = 1;
  for (PetscInt i = 0; i < max_iterations; i++) {
    const double old_rz = rz;
    double curvature;
    PetscCall(PCApply(p->pc, p->residual, p->work));
    PetscCall(VecDot(p->residual, p->work, &rz));
    PetscCall(VecAYPX(p->direction, i ? rz / old_rz : 0, p->residual));
    PetscCall(VecAYPX(p->preconditioned, i ? rz / old_rz : 0, p->work));
    PetscCall(MatMult(p->matrix, p->preconditioned, p->product));
    PetscCall(VecDot(p->preconditioned, p->product, &curvature));
    if (!(curvature > 0 && rz > 0)) break;
    PetscCall(VecAXPY(p->rest, -rz / curvature, p->direction));
    PetscCall(VecAXPY(p->residual, -rz / curvature, p->product));
    PetscCall(VecNorm(p->residual, NORM_2, &norm));
    PetscCall(VecNorm(p->rest, NORM_2, rest_norm));
    *rest_norm /= load_norm;
    if (*rest_norm <= tolerance || norm <= fmax(tolerance / 30 * fmin(first_norm, load_norm), rounding * first_norm))
      break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// z = B (b - c) is a null vector. |b . z| / (|b| . |z|) is in H1 the net source over the gross.
static PetscErrorCode MeasureShare(const Projection *p, Vec load, double *share) {
  double net, gross;

  PetscFunctionBeginUser;
  PetscCall(PCApply(p->pc, p->rest, p->work));
  PetscCall(VecPointwiseMult(p->product, p->work, load));
  PetscCall(VecSum(p->product, &net));
  PetscCall(VecNorm(p->product, NORM_1, &gross));
  *share = gross > 0 ? fabs(net) / gross : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *const causes[] = {
    [CURLEW_H1] =
        "with no Dirichlet surface and beta = 0, the source and the boundary flux must sum to zero; balance "
        "them, or give -dirichlet or -beta",
    [CURLEW_HCURL] =
        "where beta = 0 the current must have no divergence, and may end only on a conductor or a "
        "Dirichlet surface that leads it back; close the circuit, or give a positive -beta"};

PetscErrorCode MakeCompatible(System system, KSP ksp, Vec load, double *share) {
  const CurlewFamily family = system->space->family;
  const double unresolved = 1e4;  // times the tolerance: the null vector of a smaller rest is not accurate
  const double allowed = family == CURLEW_H1 ? 0.02 : 0.1;
  double tolerance, rest_norm;
  PetscInt max_iterations;
  Vec *vectors;

  PetscFunctionBeginUser;
  *share = 0;
  PetscCall(VecNorm(load, NORM_2, &rest_norm));
  if (rest_norm == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetTolerances(ksp, &tolerance, NULL, NULL, &max_iterations));
  tolerance = fmin(tolerance, 1e-8) / 10;
  PetscCall(VecDuplicateVecs(load, 6, &vectors));
  Projection p = {system->matrix, NULL, vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]};
  PetscCall(KSPGetPC(ksp, &p.pc));
  PetscCall(VecCopy(load, p.rest));
  PetscCall(Project(&p, tolerance, PetscMax(max_iterations, 1000), &rest_norm));
  *share = rest_norm > 100 * tolerance ? rest_norm : 0;
  if (rest_norm > unresolved * tolerance) PetscCall(MeasureShare(&p, load, share));
  if (rest_norm > tolerance) PetscCall(VecAXPY(load, -1, p.rest));
  PetscCall(VecDestroyVecs(6, &vectors));
  PetscCheck(!(*share > allowed), PetscObjectComm((PetscObject)ksp), PETSC_ERR_USER_INPUT,
             "The problem has no solution, since %.0f%% of the source is incompatible: %s", 100 * *share,
             causes[family]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
