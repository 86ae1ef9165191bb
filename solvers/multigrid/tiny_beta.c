// The potentials' corrections are of size 1 / beta. The curl term turns their rounding into a residual, which the next
// correction divides by beta again. So no cell's beta may be less than a small share of its curl term.
//
// A material that is largely below that share can no longer have its gradients resolved, and the rounding in them would
// stall the iteration. Its beta is raised so far that they go unseen, like those in air.
#include "solvers/multigrid/multigrid.h"

#include <float.h>
#include <math.h>

#include "forms/derived.h"
#include "mesh/cell_sizes.h"
#include "solvers/multigrid/bad_cells/stretch.h"

static const double least_share = 1e-14, unseen_share = 1e-8;

// Values of beta within a factor of two count as one material.
enum { MATERIALS = DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 1 };

static int MaterialOf(double beta) {
  return ilogb(beta) - DBL_MIN_EXP + DBL_MANT_DIG;
}

typedef struct {
  double *curl_terms;       // by cell: the beta that would weigh as much
  double votes[MATERIALS];  // positive if more than a tenth of the values are below the least share
} BetaSurvey;

static void Vote(void *context, PetscInt first_cell, PetscInt cells, PetscCount points, double values[]) {
  BetaSurvey *survey = context;
  for (PetscCount i = 0; i < cells * points; i++) {
    const bool below = values[i] < least_share * survey->curl_terms[first_cell + i / points];
    if (values[i] != 0) survey->votes[MaterialOf(values[i])] += below ? 9 : -1;
  }
}

static void Raise(void *context, PetscInt first_cell, PetscInt cells, PetscCount points, double values[]) {
  const BetaSurvey *survey = context;
  for (PetscCount i = 0; i < cells * points; i++) {
    if (values[i] == 0) continue;
    const double share = survey->votes[MaterialOf(values[i])] > 0 ? unseen_share : least_share;
    values[i] = fmax(values[i], share * survey->curl_terms[first_cell + i / points]);
  }
}

// A thin cell's least height overstates its curl term, since the potentials' term grows with the thinness too. The
// allowance is fitted to where the iteration stalls, and is none for a good cell.
static PetscErrorCode FindCurlTerms(Mesh mesh, double stiffness, double curl_terms[]) {
  CellStretch *stretches;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells + 1, &stretches));
  PetscCall(MeasureCells(mesh, &sizes, curl_terms));
  PetscCall(MeasureStretches(mesh, curl_terms, stretches));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    const double stretch = stretches[c].stretch, allowance = fmax(fmin(PetscSqr(stretch / 5), 100 * stretch), 1);
    curl_terms[c] = stiffness / (PetscSqr(curl_terms[c]) * allowance);
  }
  PetscCall(PetscFree(stretches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RaiseTinyBeta(Form form, double least_width, Form potentials) {
  const double stiffness = form->traits.alpha.most * PetscSqr(form->space->degree);
  Mesh mesh = form->space->mesh;
  BetaSurvey survey = {.curl_terms = NULL};

  PetscFunctionBeginUser;
  if (!form->traits.stiffness || form->traits.beta.least_positive * PetscSqr(least_width) >= least_share * stiffness)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(mesh->cells + 1, &survey.curl_terms));
  PetscCall(FindCurlTerms(mesh, stiffness, survey.curl_terms));
  PetscCall(FormEditCoefficient(potentials, ROLE_BETA, (CoefficientEdit){Vote, &survey}));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, survey.votes, MATERIALS, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscCall(FormEditCoefficient(potentials, ROLE_BETA, (CoefficientEdit){Raise, &survey}));
  PetscCall(PetscFree(survey.curl_terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}
