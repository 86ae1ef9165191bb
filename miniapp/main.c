// Curlew: Poisson and Maxwell problems by high-order finite elements, on GPUs or CPUs.
#include "miniapp/model/domain.h"
#include "miniapp/program/arguments.h"
#include "miniapp/program/case_file.h"
#include "miniapp/program/failure.h"
#include "miniapp/program/file.h"
#include "miniapp/program/progress.h"
#include "miniapp/results/results.h"
#include "miniapp/solver/benchmark.h"

// The default problem's discretisation error is 1.55e-3.
static const double built_in_l2_error = 2e-3;

static PetscErrorCode RunProblem(MPI_Comm comm, const Options *options, CurlewBackend backend, KSP ksp,
                                 Report *report) {
  const Problem *problem;
  Mesh mesh;
  Model model;
  System system;
  Results results;

  PetscFunctionBeginUser;
  PetscCall(ProblemFind(options->problem, &problem));
  PetscCall(DomainCreateMesh(comm, options, problem, &mesh));
  PetscCall(DomainChooseQuadrature(mesh, options, problem, &report->q_extra));
  PetscCall(ModelCreate(options, problem, mesh, &model));
  PetscCall(SystemCreate(backend, options, mesh, model, report->q_extra, &system));
  PetscCall(ResultsCreate(system, &results));
  PetscCall(KrylovSetUp(ksp, system, report));
  report->dim = mesh->dim;
  report->cells = mesh->global_cells;
  report->dofs = system->space->global_size;
  if (!options->benchmark) PetscCall(ResultsObtain(&results, system, ksp, report));

  PetscCall(ResultsDestroy(&results));
  PetscCall(SystemKeepOnlyMatrix(system));
  PetscCall(ModelDestroy(&model));
  PetscCall(MeshDestroy(&mesh));
  if (options->benchmark) PetscCall(Benchmark(backend, system->matrix, ksp, report));
  PetscCall(SystemDestroy(&system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Judge(MPI_Comm comm, const Report *report, ExitStatus *status) {
  PetscFunctionBeginUser;
  if (report->options->benchmark) PetscFunctionReturn(PETSC_SUCCESS);
  if (!report->converged) {
    *status = STATUS_FAILED;
    PetscCall(PetscFPrintf(comm, stderr, "curlew: the solve did not converge (%s)\n", report->reason));
  } else if (report->options->built_in) {
    const bool passed = report->l2_error < built_in_l2_error;
    if (!passed) *status = STATUS_FAILED;
    PetscCall(PetscPrintf(comm, "Check         %s: the L2 error should be below %g\n", passed ? "passed" : "FAILED",
                          built_in_l2_error));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(MPI_Comm comm, ExitStatus *status) {
  Options options;
  Report report;
  CurlewBackend backend;
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(OptionsRead(&options));
  ReportInitialize(&options, &report);
  PetscCall(FindingsCreate(&report.findings));
  PetscCall(ResultsCheckOptions(comm, &options));
  if (options.json) PetscCall(FileCheckWritable(comm, options.json));
  PetscCall(DeviceCreateBackend(comm, options.backend, &backend, report.why_no_gpu));
  PetscCall(CurlewBackendSetDeterministic(backend, options.deterministic));
  PetscCall(KrylovCreate(comm, backend, options.benchmark ? PCNONE : PCCURLEWMG, &ksp));
  PetscCall(ArgumentsRefuseUnused(comm, false));
  PetscCall(RunProblem(comm, &options, backend, ksp, &report));
  PetscCall(ReportPublish(comm, backend, &report));
  PetscCall(Judge(comm, &report, status));
  PetscCall(FindingsDestroy(&report.findings));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(CurlewBackendDestroy(&backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunWithPetsc(Arguments *arguments, ExitStatus *status) {
  char petsc_version[256];

  PetscFunctionBeginUser;
  PetscCall(FailureInstallHandler());
  PetscCall(DeviceSetDefaults());
  FailureBlame("PETSc's options");
  PetscCall(PetscInitialize(&arguments->count, &arguments->words, NULL, NULL));
  FailureBlame(NULL);
  PetscCheck(!arguments->stray, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "'%s' follows no option; put a value that holds blanks in quotes, and see -help", arguments->stray);
  if (arguments->help) {
    PetscCall(OptionsPrintHelp(PETSC_COMM_WORLD));
  } else if (arguments->version) {
    PetscCall(PetscGetVersion(petsc_version, sizeof petsc_version));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "curlew %s\n%s\n", CURLEW_VERSION, petsc_version));
  } else {
    PetscCall(CaseFilesResolve(PETSC_COMM_WORLD, arguments));
    PetscCall(Run(PETSC_COMM_WORLD, status));
  }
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
