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

// Gives false in `moved` if there is no direction left to go in.
static PetscErrorCode Step(const Projection *p, bool first, double *rz, bool *moved) {
  const double old_rz = *rz;
  double curvature;

  PetscFunctionBeginUser;
  PetscCall(PCApply(p->pc, p->residual, p->work));
  PetscCall(VecDot(p->residual, p->work, rz));
  PetscCall(VecAYPX(p->direction, first ? 0 : *rz / old_rz, p->residual));
  PetscCall(VecAYPX(p->preconditioned, first ? 0 : *rz / old_rz, p->work));
  PetscCall(MatMult(p->matrix, p->preconditioned, p->product));
  PetscCall(VecDot(p->preconditioned, p->product, &curvature));
  *moved = curvature > 0 && *rz > 0;
  if (*moved) PetscCall(VecAXPY(p->rest, -*rz / curvature, p->direction));
  if (*moved) PetscCall(VecAXPY(p->residual, -*rz / curvature, p->product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `rest_norm` is relative to the load's. It is zero if the iteration fails, which leaves the verdict to the solve.
static PetscErrorCode Project(const Projection *p, double tolerance, double *rest_norm) {
  const double rounding = 1e-14, accurate = 1e-8, rebound = 30;
  const int max_iterations = 2000;
  double rz = 1, load_norm, first_norm;
  bool moved = true;

  PetscFunctionBeginUser;
  PetscCall(VecNorm(p->rest, NORM_2, &load_norm));
  PetscCall(PCApply(p->pc, p->rest, p->work));
  PetscCall(MatMult(p->matrix, p->work, p->residual));
  PetscCall(VecNorm(p->residual, NORM_2, &first_norm));
  const double goal = fmax(tolerance / 30 * fmin(first_norm, load_norm), rounding * first_norm);
  double norm = first_norm, least = first_norm;
  for (int i = 0; i < max_iterations && moved && norm > goal; i++) {
    PetscCall(Step(p, i == 0, &rz, &moved));
    PetscCall(VecNorm(p->residual, NORM_2, &norm));
    PetscCall(VecNorm(p->rest, NORM_2, rest_norm));
    least = fmin(least, norm);
    if (*rest_norm <= tolerance * load_norm) break;
    if (least < accurate * first_norm / rebound && norm > rebound * least) break;  // rounding has taken over
  }
  PetscCall(VecNorm(p->rest, NORM_2, rest_norm));
  *rest_norm = least <= accurate * first_norm ? *rest_norm / load_norm : 0;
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
  Vec *vectors;

  PetscFunctionBeginUser;
  *share = 0;
  PetscCall(VecNorm(load, NORM_2, &rest_norm));
  if (rest_norm == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetTolerances(ksp, &tolerance, NULL, NULL, NULL));
  tolerance = fmin(tolerance, 1e-8) / 10;
  PetscCall(VecDuplicateVecs(load, 6, &vectors));
  Projection p = {system->matrix, NULL, vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]};
  PetscCall(KSPGetPC(ksp, &p.pc));
  PetscCall(VecCopy(load, p.rest));
  PetscCall(Project(&p, tolerance, &rest_norm));
  *share = rest_norm > 100 * tolerance ? rest_norm : 0;
  if (rest_norm > unresolved * tolerance) PetscCall(MeasureShare(&p, load, share));
  if (rest_norm > tolerance) PetscCall(VecAXPY(load, -1, p.rest));
  PetscCall(VecDestroyVecs(6, &vectors));
  PetscCheck(!(*share > allowed), PetscObjectComm((PetscObject)ksp), PETSC_ERR_USER_INPUT,
             "The problem has no solution, since %.0f%% of the source is incompatible: %s", 100 * *share,
             causes[family]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
