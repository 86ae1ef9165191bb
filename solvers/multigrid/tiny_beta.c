// The potentials' corrections are of size 1 / beta. The curl term turns their rounding into a residual, which the next
// correction divides by beta again. So no cell's beta may be less than a small share of its curl term.
//
// A material that is largely below that share can no longer have its gradients resolved, and the rounding in them would
// stall the iteration. Its beta is raised so far that they go unseen, like those in air.
#include "solvers/multigrid/tiny_beta.h"

#include <float.h>
#include <math.h>

#include "solvers/multigrid/cell_sizes.h"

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

// Visits one block's values on the host: first to count them, and then to store them raised.
static PetscErrorCode VisitBlock(Field beta, Field raised, const CellBlock *cells, int b, bool raise,
                                 BetaSurvey *survey) {
  const FieldBlock *from = &beta->blocks[b], *to = &raised->blocks[b];
  const PetscCount stride = to->entries / cells->cells;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(to->entries, &values));
  PetscCall(CurlewCopy(beta->backend, values, from->values, from->entries * sizeof *values));
  for (PetscCount i = from->entries; i < to->entries; i++) values[i] = values[0];
  for (PetscCount i = 0; i < to->entries; i++) {
    if (values[i] == 0) continue;
    const double curl_term = survey->curl_terms[cells->first_cell + i / stride];
    double *vote = &survey->votes[MaterialOf(values[i])];
    if (raise)
      values[i] = fmax(values[i], (*vote > 0 ? unseen_share : least_share) * curl_term);
    else
      *vote += values[i] < least_share * curl_term ? 9 : -1;
  }
  if (raise) PetscCall(CurlewCopy(beta->backend, to->values, values, to->entries * sizeof *values));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RaiseTinyBeta(System system, double least_width) {
  const double stiffness = system->ranges[ALPHA].most * PetscSqr(system->space->degree);
  Mesh mesh = system->space->mesh;
  Field beta = system->coefficients[ROLE_BETA];
  BetaSurvey survey = {.curl_terms = NULL};
  CellSizes sizes;

  PetscFunctionBeginUser;
  if (!beta || system->ranges[BETA].least_positive * PetscSqr(least_width) >= least_share * stiffness)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(mesh->cells + 1, &survey.curl_terms));
  PetscCall(MeasureCells(mesh, &sizes, survey.curl_terms));
  for (PetscInt c = 0; c < mesh->cells; c++) survey.curl_terms[c] = stiffness / PetscSqr(survey.curl_terms[c]);
  PetscCall(FieldCreate(system->discretization, beta->kind == FIELD_UNIFORM ? FIELD_BY_CELL : beta->kind, 1, NULL,
                        &system->raised_beta));
  for (int raise = 0; raise < 2; raise++) {
    if (raise) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, survey.votes, MATERIALS, MPI_DOUBLE, MPI_SUM, mesh->comm));
    for (int b = 0; b < mesh->num_blocks; b++)
      PetscCall(VisitBlock(beta, system->raised_beta, &mesh->blocks[b], b, raise, &survey));
  }
  PetscCall(PetscFree(survey.curl_terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}
