#include "miniapp/study/drivers.h"

// The default problem's discretisation error is 1.55e-3.
static const double built_in_l2_error = 2e-3;

PetscErrorCode ConcludeSolve(const Invocation *invocation, Report *report, bool *succeeded) {
  MPI_Comm comm = invocation->comm;

  PetscFunctionBeginUser;
  PetscCall(ReportPrint(comm, report));
  PetscCall(ReportWrite(comm, report, invocation->provenance));
  *succeeded = report->converged;
  if (!report->converged) {
    const char *advice =
        strcmp(report->reason, CURLEW_DIVERGED_ROUNDING) != 0
            ? "-ksp_monitor shows its course"
            : "double precision cannot give these results; lessen the contrast of the coefficients, or "
              "take a common offset out of the data";
    PetscCall(PetscFPrintf(comm, stderr, "curlew: the solve did not converge (%s); %s\n", report->reason, advice));
  } else if (report->options->built_in) {
    *succeeded = report->l2_error < built_in_l2_error;
    PetscCall(PetscPrintf(comm, "Check         %s: the L2 error should be below %g\n", *succeeded ? "passed" : "FAILED",
                          built_in_l2_error));
  }
  PetscCall(ReportDestroy(report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DriveSolve(Invocation *invocation, const Options *options, bool *succeeded) {
  Report report;

  PetscFunctionBeginUser;
  PetscCall(RunProblem(invocation, options, &report));
  PetscCall(ConcludeSolve(invocation, &report, succeeded));
  PetscFunctionReturn(PETSC_SUCCESS);
}
