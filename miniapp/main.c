// Curlew: Poisson and Maxwell problems by high-order finite elements, on GPUs or CPUs.
#include "miniapp/program/arguments.h"
#include "miniapp/program/case_file.h"
#include "miniapp/program/failure.h"
#include "miniapp/program/file.h"
#include "miniapp/program/pages.h"
#include "miniapp/program/progress.h"
#include "miniapp/program/provenance.h"
#include "miniapp/program/spelling.h"
#include "miniapp/results/results.h"
#include "miniapp/study/sweep.h"
#include "miniapp/study/verify.h"
#include "solvers/accuracy.h"

// The default problem's discretisation error is 1.55e-3.
static const double built_in_l2_error = 2e-3;

static PetscErrorCode Judge(MPI_Comm comm, const Report *report, ExitStatus *status) {
  PetscFunctionBeginUser;
  if (report->options->benchmark) PetscFunctionReturn(PETSC_SUCCESS);
  if (!report->converged) {
    *status = STATUS_FAILED;
    const char *advice =
        strcmp(report->reason, DIVERGED_ROUNDING) != 0
            ? "-ksp_monitor shows its course"
            : "double precision cannot give these results; lessen the contrast of the coefficients, or "
              "take a common offset out of the data";
    PetscCall(PetscFPrintf(comm, stderr, "curlew: the solve did not converge (%s); %s\n", report->reason, advice));
  } else if (report->options->built_in) {
    const bool passed = report->l2_error < built_in_l2_error;
    if (!passed) *status = STATUS_FAILED;
    PetscCall(PetscPrintf(comm, "Check         %s: the L2 error should be below %g\n", passed ? "passed" : "FAILED",
                          built_in_l2_error));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunOnce(const Launch *launch, const Options *options, ExitStatus *status) {
  Report report;

  PetscFunctionBeginUser;
  PetscCall(RunProblem(launch, options, &report));
  PetscCall(ReportPrint(launch->comm, &report));
  PetscCall(RunWriteReport(launch, &report));
  PetscCall(Judge(launch->comm, &report, status));
  PetscCall(ReportDestroy(&report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// PETSc opens the file of -log_view TYPE:FILE:FORMAT only at the end.
static PetscErrorCode CheckLogPath(MPI_Comm comm) {
  char viewer[PETSC_MAX_PATH_LEN] = "";

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-log_view", viewer, sizeof viewer, NULL));
  char *path = strchr(viewer, ':');
  if (!path++) PetscFunctionReturn(PETSC_SUCCESS);
  path[strcspn(path, ":,")] = 0;
  if (path[0] && !strchr(path, '$')) PetscCall(FileCheckWritable(comm, path));  // PETSc fills in ${HOME} and the like
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(MPI_Comm comm, ExitStatus *status) {
  Launch launch = {.comm = comm};
  Options options;

  PetscFunctionBeginUser;
  PetscCall(OptionsRead(&options));
  PetscCall(ResultsCheckOptions(comm, &options));
  if (options.json) PetscCall(FileCheckWritable(comm, options.json));
  PetscCall(CheckLogPath(comm));
  PetscCall(DeviceCreateBackend(comm, options.backend, &launch.backend, launch.why_no_gpu));
  PetscCall(CurlewBackendSetDeterministic(launch.backend, options.deterministic));
  PetscCall(ProvenanceDescribe(comm, launch.backend, &launch.provenance));
  PetscCall(SpellingStartListening());
  if (options.verify) {
    bool passed = false;
    PetscCall(Verify(&launch, &options, &passed));
    if (!passed) *status = STATUS_FAILED;
  } else if (options.sweep_degrees || options.sweep_dofs_per_rank) {
    PetscCall(Sweep(&launch, &options));
  } else {
    PetscCall(RunOnce(&launch, &options, status));
  }
  json_decref(launch.provenance);
  PetscCall(CurlewBackendDestroy(&launch.backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunWithPetsc(Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  PetscCall(DeviceSetDefaults());
  PetscCall(FailureStartPetsc(&arguments->count, &arguments->words));
  UseHugePages();
  PetscCheck(!arguments->stray, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "'%s' follows no option; put a value that holds blanks in quotes, and see -help", arguments->stray);
  if (arguments->help) {
    PetscCall(OptionsPrintHelp(PETSC_COMM_WORLD));
  } else if (arguments->version) {
    PetscCall(ProvenancePrintVersion(PETSC_COMM_WORLD));
  } else {
    PetscCall(CaseFilesResolve(PETSC_COMM_WORLD, arguments));
    PetscCall(Run(PETSC_COMM_WORLD, status));
  }
  FailureBlame("PETSc's options");
  PetscCall(PetscFinalize());
  return PETSC_SUCCESS;
}

int main(int argc, char *argv[]) {
  Arguments arguments;
  ExitStatus status = STATUS_DONE;

  if (MPI_Init(&argc, &argv)) return STATUS_FAILED;
  ProgressStart();
  if (ArgumentsCreate(argc, argv, &arguments) || RunWithPetsc(&arguments, &status)) status = FailureConclude();
  ArgumentsDestroy(&arguments);
  return MPI_Finalize() ? STATUS_FAILED : (int)status;
}
