#include "miniapp/results/results.h"

#include "miniapp/results/capacitance.h"
#include "miniapp/results/energy.h"
#include "miniapp/results/flux.h"
#include "miniapp/results/output.h"
#include "miniapp/solver/solve.h"

PetscErrorCode ResultsCheckOptions(MPI_Comm comm, const Options *options) {
  PetscFunctionBeginUser;
  PetscCheck(!options->benchmark || !(options->capacitance || options->probe || options->flux || options->output), comm,
             PETSC_ERR_USER_INPUT,
             "-benchmark solves nothing; leave it out with -capacitance, -probe, -flux and -output");
  if (options->output) PetscCall(OutputCheckPath(comm, options->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResultsCreate(System system, Results *results) {
  PetscFunctionBeginUser;
  PetscCall(CapacitanceCheck(system));
  PetscCall(FluxCheck(system));
  PetscCall(ProbesCreate(system->space, system->options->probe, &results->probes));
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

PetscErrorCode ResultsObtain(const Results *results, System system, KSP ksp, Report *report) {
  const Options *options = system->options;
  Vec local;

  PetscFunctionBeginUser;
  PetscCall(Solve(system, ksp, report, &local));
  PetscCall(EnergyMeasureByRegion(system, local, report));
  PetscCall(FluxMeasure(system, ksp, local, report));
  if (options->probe || options->output) PetscCall(MeasureOnHost(results, system, local, &report->findings));
  PetscCall(CapacitanceMeasure(system, ksp, local, report));
  PetscCall(VecDestroy(&local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
