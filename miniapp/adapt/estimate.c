#include "miniapp/adapt/estimate.h"

#include <math.h>

#include "miniapp/results/results.h"
#include "miniapp/solver/solve.h"

static PetscErrorCode MeasureGain(System higher, KSP ksp, const CellValues *solution, Report *report, double **errors) {
  CellValues raised;
  Vec before, after;

  PetscFunctionBeginUser;
  PetscCall(CellValuesRaise(solution, higher->space->degree, &raised));
  PetscCall(CurlewFormCreateLocalVector(higher->form, &before));
  PetscCall(CellValuesScatter(&raised, higher->space, before));
  PetscCall(CellValuesDestroy(&raised));
  PetscCall(VecDuplicate(before, &after));
  PetscCall(VecCopy(before, after));
  PetscCall(SolveWithoutMeasures(higher, ksp, after, report));
  PetscCall(VecAXPY(after, -1, before));
  PetscCall(EnergyMeasureByCell(higher, after, errors));
  PetscCall(VecDestroy(&before));
  PetscCall(VecDestroy(&after));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EstimateErrors(System system, const CellValues *solution, Report *report, double **errors) {
  CurlewBackend backend = system->discretization->backend;
  Mesh mesh = system->space->mesh;
  Options options = *system->options;
  Report own = *report;
  System higher;
  KSP ksp;

  PetscFunctionBeginUser;
  options.degree++;
  PetscCall(SystemCreate(backend, &options, mesh, system->model, report->q_extra, &higher));
  PetscCall(KrylovCreate(mesh->comm, backend, &options, &ksp));
  PetscCall(KrylovSetUp(ksp, higher, &own));
  PetscCall(MeasureGain(higher, ksp, solution, &own, errors));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(SystemDestroy(&higher));
  if (!own.converged) report->converged = false, report->reason = own.reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The margin keeps cells that symmetry makes alike together, whatever the rounding.
PetscErrorCode MarkLargest(Mesh mesh, const double errors[], double total, double fraction, bool marked[]) {
  const double margin = 0.99;
  double low = 1e-20 * total, high = 2 * total;

  PetscFunctionBeginUser;
  while (low < 0.9999 * high) {
    const double middle = sqrt(low) * sqrt(high);
    double above = 0;
    for (PetscInt c = 0; c < mesh->cells; c++) above += errors[c] >= middle ? errors[c] : 0;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &above, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
    *(above >= fraction * total ? &low : &high) = middle;
  }
  for (PetscInt c = 0; c < mesh->cells; c++) marked[c] = errors[c] > margin * low;
  PetscFunctionReturn(PETSC_SUCCESS);
}
