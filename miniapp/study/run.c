#include "miniapp/study/run.h"

#include "miniapp/model/domain.h"
#include "miniapp/program/arguments.h"
#include "miniapp/program/progress.h"
#include "miniapp/results/description.h"
#include "miniapp/solver/solve.h"
#include "miniapp/system/load.h"

// To show an order, the solver's error must stay well below the discretisation's.
static PetscErrorCode CreateSolver(const Invocation *invocation, const Options *options, KSP *ksp) {
  const double verify_tolerance = 1e-12;
  PetscBool chosen;

  PetscFunctionBeginUser;
  PetscCall(KrylovCreate(invocation->comm, invocation->backend, options->benchmark ? PCNONE : PCCURLEWMG, ksp));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_rtol", &chosen));
  if (options->verify && !chosen)
    PetscCall(KSPSetTolerances(*ksp, verify_tolerance, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseMethod(CurlewBackend backend, const Options *options, KSP ksp, Method *method) {
  PCType type;
  PC pc;

  PetscFunctionBeginUser;
  *method = (Method){.options = options, .on_gpu = CurlewBackendGetInfo(backend)->type == CURLEW_CUDA};
  PetscCall(ProblemFind(options->problem, &method->problem));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGetType(pc, &type));
  method->storage = !strcmp(type, PCNONE)       ? STORES_NOTHING
                    : !strcmp(type, PCJACOBI)   ? STORES_DIAGONAL
                    : !strcmp(type, PCCURLEWMG) ? STORES_LEVELS
                                                : STORES_MATRIX;
  if (method->storage == STORES_LEVELS) PetscCall(CurlewPCGetMultigridSettings(pc, &method->settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunCheckSize(Invocation *invocation, const Options *options) {
  Method method;
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(CreateSolver(invocation, options, &ksp));
  PetscCall(ChooseMethod(invocation->backend, options, ksp, &method));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(DomainCheckSize(&invocation->budget, &method));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The solver comes first, so that its misspelt options are refused before the mesh is read.
PetscErrorCode RunCreate(Invocation *invocation, const Options *options, Report *report, ProblemRun *run) {
  PetscFunctionBeginUser;
  *run = (ProblemRun){.invocation = invocation};
  PetscCall(ReportCreate(options, invocation->why_no_gpu, report));
  PetscCall(CreateSolver(invocation, options, &run->ksp));
  PetscCall(ArgumentsRefuseUnused(invocation->comm, false));
  PetscCall(ChooseMethod(invocation->backend, options, run->ksp, &run->method));
  PetscCall(DomainCreateMesh(&invocation->budget, &run->method, &run->mesh));
  PetscCall(DomainChooseQuadrature(run->mesh, options, run->method.problem, &run->q_extra));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunSetUp(ProblemRun *run, Report *report) {
  const Options *options = run->method.options;
  const Footprint footprint = run->invocation->budget.footprint;
  Mesh mesh = run->mesh;

  PetscFunctionBeginUser;
  PetscCall(FindingsSet(&report->findings, "memory_estimate",
                        json_pack("{sf sf}", "host_bytes", footprint.host, "gpu_bytes", footprint.gpu)));
  PetscCall(ModelCreate(options, run->method.problem, mesh, &run->model));
  PetscCheck(!options->verify || run->model->has_exact, mesh->comm, PETSC_ERR_USER_INPUT,
             "-verify needs a known solution; give -exact, or no sources and boundary data");
  PetscCall(SystemCreate(run->invocation->backend, options, mesh, run->model, run->q_extra, &run->system));
  PetscCall(ResultsCreate(run->system, &run->results));
  PetscCall(DescriptionWrite(run->system, &report->description));
  if (!run->ksp) PetscCall(CreateSolver(run->invocation, options, &run->ksp));
  PetscCall(KrylovSetUp(run->ksp, run->system, report));
  report->q_extra = run->q_extra;
  report->dim = mesh->dim;
  report->cells = mesh->global_cells;
  report->hanging_cells = mesh->hanging_cells;
  report->dofs = run->system->space->global_size;
  PetscCall(RanksMeasureSpace(run->system->space, &report->per_rank));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunTearDown(ProblemRun *run) {
  PetscFunctionBeginUser;
  PetscCall(KSPDestroy(&run->ksp));
  PetscCall(ResultsDestroy(&run->results));
  PetscCall(SystemDestroy(&run->system));
  PetscCall(ModelDestroy(&run->model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunSolve(ProblemRun *run, Report *report) {
  const int pieces = run->model->dirichlet.count;
  Vec solution, *potentials;

  PetscFunctionBeginUser;
  PetscCall(Solve(run->system, run->ksp, report, &solution));
  PetscCall(PetscCalloc1(pieces, &potentials));
  for (int p = 0; p < pieces; p++) {
    bool needed;
    if (run->model->first_charged && p == pieces - run->model->conductors) {
      PetscCall(PetscObjectReference((PetscObject)(potentials[p] = solution)));
      continue;
    }
    PetscCall(ResultsNeedPotential(run->system, solution, p, report, &needed));
    if (!needed) continue;
    PetscCall(LoadCreateElectrode(run->system, p, &potentials[p]));
    PetscCall(SolveForElectrode(run->system, run->ksp, potentials[p], report));
  }
  PetscCall(ResultsObtain(&run->results, run->system, solution, potentials, report));
  for (int p = 0; p < pieces; p++) PetscCall(VecDestroy(&potentials[p]));
  PetscCall(PetscFree(potentials));
  PetscCall(VecDestroy(&solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunDestroy(ProblemRun *run, Report *report) {
  PetscFunctionBeginUser;
  PetscCall(RunTearDown(run));
  PetscCall(CurlewMeshDestroy(&run->mesh));
  PetscCall(ReportComplete(run->invocation->comm, run->invocation->backend, report));
  ProgressStart();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunProblem(Invocation *invocation, const Options *options, Report *report) {
  ProblemRun run;

  PetscFunctionBeginUser;
  PetscCall(RunCreate(invocation, options, report, &run));
  PetscCall(RunSetUp(&run, report));
  PetscCall(RunSolve(&run, report));
  PetscCall(RunDestroy(&run, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}
