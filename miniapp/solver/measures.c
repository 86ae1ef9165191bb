#include "miniapp/solver/measures.h"

#include <math.h>

#include "miniapp/results/energy.h"
#include "miniapp/system/formula.h"

// Absolute where the exact solution's norm is zero.
static double RelativeError(FieldSummary error, FieldSummary exact) {
  return sqrt(fabs(exact.sum != 0 ? error.sum / exact.sum : error.sum));
}

// The operator's own points would flatter the solution, which is most accurate just there.
static PetscErrorCode MeasureErrors(System system, Vec local, Report *report) {
  Discretization discretization = system->discretization;
  const CurlewRule rule = discretization->rule;
  const int order = discretization->order;
  Expression integrands[NUM_NORMS];
  FieldSummary norms[NUM_NORMS];
  Field integrals;

  PetscFunctionBeginUser;
  ModelGetNormIntegrands(system->model, integrands);
  PetscCall(DiscretizationSetQuadrature(discretization, CURLEW_GAUSS, PetscMax(order, system->space->degree + 3)));
  PetscCall(FormulaCreateField(discretization, system->model, (Formula){NUM_NORMS, integrands, local}, FIELD_INTEGRALS,
                               &integrals));
  PetscCall(DiscretizationSetQuadrature(discretization, rule, order));
  for (int i = 0; i < NUM_NORMS; i++) PetscCall(FieldSummarize(integrals, i, &norms[i]));
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscCheck(isfinite(norms[NORM_L2_EXACT].sum + norms[NORM_ENERGY_EXACT].sum), system->space->mesh->comm,
             PETSC_ERR_USER_INPUT, "The norms of -exact are not finite; it must be defined on the whole mesh");
  if (!system->form->traits.singular) report->l2_error = RelativeError(norms[NORM_L2_ERROR], norms[NORM_L2_EXACT]);
  report->energy_error = RelativeError(norms[NORM_ENERGY_ERROR], norms[NORM_ENERGY_EXACT]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeasureSolution(System system, Vec local, Report *report) {
  PetscFunctionBeginUser;
  PetscCall(EnergyMeasure(system, local, report));
  if (system->model->has_exact) PetscCall(MeasureErrors(system, local, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}
