#include "miniapp/results/results.h"

#include "miniapp/program/failure.h"
#include "miniapp/results/capacitance.h"
#include "miniapp/results/energy.h"
#include "miniapp/results/flux.h"
#include "miniapp/results/output.h"

PetscErrorCode ResultsCreate(System system, Results *results) {
  PetscFunctionBeginUser;
  PetscCall(CapacitanceCheck(system));
  PetscCall(FluxCheck(system));
  CallBlaming("-probe", ProbesCreate(system->space, system->options->probe, &results->probes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultsDestroy(Results *results) {
  PetscFunctionBeginUser;
  PetscCall(ProbesDestroy(&results->probes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureOnHost(const Results *results, System system, Vec local, Findings *findings) {
  const double *values;

  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(local, &values));
  PetscCall(ProbesMeasure(&results->probes, system->space, values, findings));
  if (system->options->output) PetscCall(OutputWrite(system, values, findings));
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultsNeedPotential(System system, Vec local, int piece, const Report *report, bool *needed) {
  PetscFunctionBeginUser;
  *needed = piece >= system->model->dirichlet.count - system->model->conductors;
  if (!*needed && report->converged) PetscCall(FluxNeedsPotential(system, local, piece, report, needed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultsObtain(const Results *results, System system, Vec local, const Vec potentials[], Report *report) {
  const Options *options = system->options;

  PetscFunctionBeginUser;
  PetscCall(EnergyMeasureByRegion(system, local, report));
  PetscCall(FluxMeasure(system, local, potentials, report));
  if (options->probe || options->output) PetscCall(MeasureOnHost(results, system, local, &report->findings));
  PetscCall(CapacitanceMeasure(system, potentials, &report->findings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
