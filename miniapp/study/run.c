#include "miniapp/study/run.h"

#include "miniapp/adapt/adapt.h"
#include "miniapp/model/domain.h"
#include "miniapp/program/arguments.h"
#include "miniapp/program/progress.h"
#include "miniapp/results/description.h"
#include "miniapp/results/results.h"
#include "miniapp/solver/benchmark.h"

// To show an order, the solver's error must stay well below the discretisation's.
static PetscErrorCode CreateSolver(const Launch *launch, const Options *options, KSP *ksp) {
  const double verify_tolerance = 1e-12;
  PetscBool chosen;

  PetscFunctionBeginUser;
  PetscCall(KrylovCreate(launch->comm, launch->backend, options->benchmark ? PCNONE : PCCURLEWMG, ksp));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_rtol", &chosen));
  if (options->verify && !chosen)
    PetscCall(KSPSetTolerances(*ksp, verify_tolerance, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(ArgumentsRefuseUnused(launch->comm, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpAndRun(MPI_Comm comm, const Options *options, CurlewBackend backend, KSP ksp,
                                  Report *report) {
  Budget budget;
  Mesh mesh;
  Model model;
  System system;
  Results results;
  Adaptation adaptation;

  PetscFunctionBeginUser;
  PetscCall(BudgetCreate(comm, backend, options, &budget));
  const Problem *problem = budget.method.problem;
  PetscCall(DomainCreateMesh(&budget, &mesh));
  PetscCall(DomainChooseQuadrature(mesh, options, problem, &report->q_extra));
  PetscCall(Adapt(&budget, &mesh, &adaptation, report));
  PetscCall(FindingsSet(&report->findings, "memory_estimate",
                        json_pack("{sf sf}", "host_bytes", budget.footprint.host, "gpu_bytes", budget.footprint.gpu)));
  PetscCall(ModelCreate(options, problem, mesh, &model));
  PetscCheck(!options->verify || model->has_exact, comm, PETSC_ERR_USER_INPUT,
             "-verify needs a known solution; give -exact, or no sources and boundary data");
  PetscCall(SystemCreate(backend, options, mesh, model, report->q_extra, &system));
  if (adaptation.solution.element) PetscCall(StartFrom(&adaptation.solution, system));
  PetscCall(CellValuesDestroy(&adaptation.solution));
  PetscCall(ResultsCreate(system, &results));
  PetscCall(DescriptionWrite(system, &report->description));
  PetscCall(KrylovSetUp(ksp, system, report));
  report->dim = mesh->dim;
  report->cells = mesh->global_cells;
  report->hanging_cells = mesh->hanging_cells;
  report->dofs = system->space->global_size;
  PetscCall(RanksMeasureSpace(system->space, &report->per_rank));
  if (!options->benchmark) PetscCall(ResultsObtain(&results, system, ksp, report));
  if (adaptation.failure) report->converged = false, report->reason = adaptation.failure;

  PetscCall(ResultsDestroy(&results));
  PetscCall(SystemKeepOnlyMatrix(system));
  PetscCall(ModelDestroy(&model));
  PetscCall(CurlewMeshDestroy(&mesh));
  if (options->benchmark) PetscCall(Benchmark(backend, system->matrix, ksp, report));
  PetscCall(SystemDestroy(&system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunProblem(const Launch *launch, const Options *options, Report *report) {
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(ReportCreate(options, launch->why_no_gpu, report));
  PetscCall(CreateSolver(launch, options, &ksp));
  PetscCall(SetUpAndRun(launch->comm, options, launch->backend, ksp, report));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(ReportComplete(launch->comm, launch->backend, report));
  ProgressStart();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunCheckSize(const Launch *launch, const Options *options) {
  Budget budget;

  PetscFunctionBeginUser;
  PetscCall(BudgetCreate(launch->comm, launch->backend, options, &budget));
  PetscCall(DomainCheckSize(&budget));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunWriteReport(const Launch *launch, Report *report) {
  PetscFunctionBeginUser;
  if (report->options->json) PetscCall(ReportWrite(launch->comm, report, launch->provenance));
  PetscFunctionReturn(PETSC_SUCCESS);
}
