#include "miniapp/adapt/adapt.h"

#include <math.h>

#include "mesh/refine.h"
#include "miniapp/program/progress.h"
#include "miniapp/results/results.h"
#include "miniapp/solver/solve.h"

// Replaces the solution, which is the guess if there is one. Without convergence there are no errors.
static PetscErrorCode SolveAndEstimate(CurlewBackend backend, const Problem *problem, Mesh mesh, CellValues *solution,
                                       Report *round, double **errors) {
  Model model;
  System system;
  Results results;
  Vec local;
  KSP ksp;

  PetscFunctionBeginUser;
  PetscCall(ModelCreate(round->options, problem, mesh, &model));
  PetscCall(SystemCreate(backend, round->options, mesh, model, round->q_extra, &system));
  if (solution->element) {
    PetscCall(StartFrom(solution, system));
  } else {  // what the last run would refuse is refused now
    PetscCall(ResultsCreate(system, &results));
    PetscCall(ResultsDestroy(&results));
  }
  PetscCall(KrylovCreate(mesh->comm, backend, PCCURLEWMG, &ksp));
  PetscCall(KrylovSetUp(ksp, system, round));
  PetscCall(Solve(system, ksp, round, &local));
  PetscCall(KSPDestroy(&ksp));
  round->dofs = system->space->global_size;
  PetscCall(CellValuesDestroy(solution));
  PetscCall(CellValuesGather(system->space, local, solution));
  PetscCall(VecDestroy(&local));
  if (round->converged) PetscCall(EstimateErrors(system, solution, round, errors));
  PetscCall(SystemDestroy(&system));
  PetscCall(ModelDestroy(&model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Record(Mesh mesh, int number, const Report *round, double estimate, Findings *findings) {
  MPI_Comm comm = mesh->comm;

  PetscFunctionBeginUser;
  if (number == 1) PetscCall(PetscPrintf(comm, "round      cells     unknowns  iterations   estimate  energy error\n"));
  PetscCall(PetscPrintf(comm, "%5d %10" PetscInt64_FMT " %12" PetscInt64_FMT " %11" PetscInt_FMT " %10.3e", number,
                        mesh->global_cells, round->dofs, round->iterations, estimate));
  PetscCall(isnan(round->energy_error) ? PetscPrintf(comm, " %13s\n", "-")
                                       : PetscPrintf(comm, " %13.3e\n", round->energy_error));
  // clang-format off
  PetscCall(FindingsAppend(findings, "rounds", json_pack("{sI sI sI sI so* so* so* so*}",
                                                         "cells", (json_int_t)mesh->global_cells,
                                                         "hanging_cells", (json_int_t)mesh->hanging_cells,
                                                         "dofs", (json_int_t)round->dofs,
                                                         "iterations", (json_int_t)round->iterations,
                                                         "estimate", json_real(estimate),
                                                         "energy", json_real(round->energy),
                                                         "l2_error", json_real(round->l2_error),
                                                         "energy_error", json_real(round->energy_error))));
  // clang-format on
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refine(Budget *budget, const double errors[], double total, Mesh *mesh, CellValues *solution) {
  bool *marked;

  PetscFunctionBeginUser;
  PetscCall(ProgressAnnounce("refining the mesh"));
  PetscCall(PetscMalloc1((*mesh)->cells + 1, &marked));
  PetscCall(MarkLargest(*mesh, errors, total, budget->method.options->adapt_fraction, marked));
  PetscCall(BudgetCheckMarked(budget, *mesh, marked));
  PetscCall(CurlewMeshRefineMarked(marked, mesh));
  PetscCall(CellValuesRefine(solution, *mesh));
  PetscCall(PetscFree(marked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The estimate solves at the next degree.
static PetscErrorCode CheckRoom(Budget budget, Mesh mesh) {
  Options higher = *budget.method.options;
  Census census;

  PetscFunctionBeginUser;
  higher.degree++;
  budget.method.options = &higher;
  PetscCall(CensusOfMesh(mesh, &census));
  PetscCall(BudgetCheck(&budget, census));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An estimate within the rounding of the solves would mark cells at random.
static PetscErrorCode RunRound(Budget *budget, int number, Mesh *mesh, Adaptation *adaptation, Report *report) {
  const double noise = 1e-11;
  MPI_Comm comm = (*mesh)->comm;
  Report round = *report;
  double *errors = NULL, total = 0;

  PetscFunctionBeginUser;
  PetscCall(CheckRoom(*budget, *mesh));
  PetscCall(SolveAndEstimate(budget->backend, budget->method.problem, *mesh, &adaptation->solution, &round, &errors));
  if (!round.converged) {
    adaptation->failure = round.reason;
    PetscCall(PetscFree(errors));
    PetscCall(PetscPrintf(comm, "A solve in round %d did not converge, so refinement stops.\n", number));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (PetscInt c = 0; c < (*mesh)->cells; c++) total += errors[c] = fabs(errors[c]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, comm));
  const double estimate = total > 0 ? sqrt(total / (fabs(round.energy) + total)) : 0;
  PetscCall(Record(*mesh, number, &round, estimate, &report->findings));
  adaptation->finished = !(estimate > noise);
  PetscCall(!adaptation->finished
                ? Refine(budget, errors, total, mesh, &adaptation->solution)
                : PetscPrintf(comm, "The estimate is within the solver's tolerance, so refinement stops.\n"));
  PetscCall(PetscFree(errors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Adapt(Budget *budget, Mesh *mesh, Adaptation *adaptation, Report *report) {
  const Options *options = report->options;

  PetscFunctionBeginUser;
  *adaptation = (Adaptation){.failure = NULL};
  if (!options->adapt) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(!options->benchmark && !options->verify, (*mesh)->comm, PETSC_ERR_USER_INPUT,
             "-adapt does not go with -benchmark or -verify; leave one out");
  PetscCall(MeshCheckLocalRefinement(*mesh));
  for (int number = 1; number <= options->adapt && !adaptation->finished && !adaptation->failure; number++)
    PetscCall(RunRound(budget, number, mesh, adaptation, report));
  PetscCall(PetscPrintf((*mesh)->comm, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
