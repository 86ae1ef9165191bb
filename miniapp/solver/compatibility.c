#include "miniapp/solver/compatibility.h"

#include <math.h>

#include "miniapp/model/groups.h"
#include "miniapp/solver/gaps.h"
#include "miniapp/solver/krylov.h"
#include "miniapp/system/formula.h"
#include "miniapp/system/load.h"
#include "miniapp/system/neumann.h"
#include "solvers/singular/harmonic.h"

// Each connected piece of the mesh is judged alone, so that a large one cannot hide a small one.
typedef struct {
  Components pieces;
  double *source, *incompatible;  // by piece: squared L2 norms
  double *source_by_cell;
} Tally;

static double Total(const Tally *tally, const double by_piece[]) {
  double total = 0;
  for (int p = 0; p < tally->pieces.count; p++) total += by_piece[p];
  return total;
}

// Data on a surface have no L2 norm in the volume, and the norm of their projection grows as the mesh is refined. They
// count as if spread evenly: a flux through its piece, and a sheet current through a layer as thick as it is wide.
static PetscErrorCode AddSurfaceData(System system, const double volumes[], Tally *tally) {
  const int count = tally->pieces.count;
  DataNorms *norms;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(count, &norms));
  PetscCall(NeumannMeasure(system, &tally->pieces, norms));
  for (int p = 0; p < count; p++) {
    if (!(norms[p].squares > 0)) continue;
    const double area = PetscSqr(norms[p].magnitudes) / norms[p].squares;
    const double depth = volumes ? volumes[p] / area : pow(area, 1.0 / (system->model->dim - 1));
    tally->source[p] += norms[p].squares / depth;
  }
  PetscCall(PetscFree(norms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureSource(System system, Tally *tally) {
  Model model = system->model;
  Mesh mesh = system->space->mesh;
  const Expression square = ExpressionSumSquares(model->graph, model->value_size, model->source);
  double *by_cell = tally->source_by_cell;
  Field integrals;

  PetscFunctionBeginUser;
  if (square == EXPRESSION_ZERO) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(
      FormulaCreateField(system->discretization, model, (Formula){1, &square, NULL}, FIELD_INTEGRALS, &integrals));
  PetscCall(FieldAddByCell(integrals, 0, mesh, by_cell));
  PetscCall(FieldDestroy(&integrals));
  for (PetscInt cell = 0; cell < mesh->cells; cell++) tally->source[tally->pieces.cells[cell]] += by_cell[cell];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tally->source, tally->pieces.count, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refuse(const Components *pieces, int piece, double share, const char cause[]) {
  Mesh mesh = pieces->mesh;
  char where[sizeof(Label) + 64] = "";
  Label place;
  bool *members;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells + 1, &members));
  for (PetscInt cell = 0; cell < mesh->cells; cell++) members[cell] = pieces->cells[cell] == piece;
  PetscCall(LabelOfCells(mesh, members, &place));
  PetscCall(PetscFree(members));
  if (pieces->count > 1) PetscCall(PetscSNPrintf(where, sizeof where, " in a separate piece of %s", place.text));
  SETERRQ(mesh->comm, PETSC_ERR_USER_INPUT,
          "The problem has no solution, since %.0f%% of the source%s is incompatible: %s", 100 * fmin(share, 1), where,
          cause);
}

static PetscErrorCode IntegrateFunctions(System system, Vec integrals) {
  const Expression ones[MAX_VALUE_SIZE] = {EXPRESSION_ONE, EXPRESSION_ONE, EXPRESSION_ONE};
  Vec local;

  PetscFunctionBeginUser;
  PetscCall(DiscretizationCreateLocalVector(system->discretization, &local));
  PetscCall(
      FormulaIntegrate(system->discretization, system->model, (Formula){system->model->value_size, ones, NULL}, local));
  PetscCall(LoadSumIntoOwners(system, local, integrals));
  PetscCall(VecDestroy(&local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The null space of H1 is the constants on each floating piece. A small source in a large piece has a small share in
// L2 even if nothing balances it, so the limit is on the net source over the gross, which is never less.
static PetscErrorCode RemoveConstants(System system, Vec source, Tally *tally) {
  const double allowed = 0.02;
  const NodeSets *sets = &system->floating;
  const int components = system->space->components;
  double *net, *gross, *sizes, *volumes;
  Vec work;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc4(sets->count, &net, sets->count, &gross, sets->count, &sizes, tally->pieces.count, &volumes));
  PetscCall(VecDuplicate(source, &work));
  PetscCall(VecCopy(source, work));
  PetscCall(VecAbs(work));
  PetscCall(NodeSetsAddProducts(sets, work, NULL, gross));
  PetscCall(NodeSetsAddProducts(sets, source, NULL, net));
  PetscCall(IntegrateFunctions(system, work));
  PetscCall(NodeSetsAddProducts(sets, work, NULL, sizes));
  PetscCall(NodeSetsRemoveSums(sets, work, source));
  PetscCall(VecDestroy(&work));
  for (int s = 0; s < sets->count; s++) {
    if (fabs(net[s]) > allowed * gross[s]) {
      PetscCall(Refuse(&tally->pieces, s / components, fabs(net[s]) / gross[s],
                       "with no Dirichlet surface and beta = 0, the source and the boundary flux must sum to zero; "
                       "balance them, or give a surface with -dirichlet"));
    }
    volumes[s / components] = sets->sizes[s] > 0 ? sizes[s] : INFINITY;
    tally->incompatible[s / components] += PetscSqr(net[s]) / volumes[s / components];
  }
  PetscCall(AddSurfaceData(system, volumes, tally));
  PetscCall(PetscFree4(net, gross, sizes, volumes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode JudgeCurrent(const Tally *tally, const char cause[]) {
  const double allowed = 0.1;

  PetscFunctionBeginUser;
  for (int p = 0; p < tally->pieces.count; p++) {
    if (tally->source[p] > 0 && tally->incompatible[p] > PetscSqr(allowed) * tally->source[p])
      PetscCall(Refuse(&tally->pieces, p, sqrt(tally->incompatible[p] / tally->source[p]), cause));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The null space of H(curl) is the fields with no curl that vanish in conductors: gradients, and harmonic fields.
static PetscErrorCode RemoveCurlFree(System system, KSP ksp, Vec source, Tally *tally) {
  const double least_gap_share = 1e-4;
  double tolerance;
  PC multigrid;
  Gradients gradients;
  HarmonicSearch search;
  Vec original, removed;

  PetscFunctionBeginUser;
  PetscCall(AddSurfaceData(system, NULL, tally));
  PetscCall(KrylovGetMultigrid(ksp, &multigrid));
  PetscCall(KSPGetTolerances(ksp, &tolerance, NULL, NULL, NULL));
  PetscCall(GradientsCreate(system, multigrid != NULL, &gradients));
  PetscCall(MatCreateVecs(system->matrix, &removed, &original));
  PetscCall(VecCopy(source, original));
  PetscCall(GradientsRemoveDivergence(&gradients, &tally->pieces, source, removed, tally->incompatible));
  PetscCall(JudgeCurrent(tally,
                         "where beta = 0 the current must have no divergence, and may end only on a conductor or a "
                         "Dirichlet surface that leads it back; close the circuit"));
  if (Total(tally, tally->incompatible) > PetscSqr(least_gap_share) * Total(tally, tally->source))
    PetscCall(RefuseGaps(system, &tally->pieces, tally->source_by_cell, removed));
  PetscCall(VecDestroy(&removed));
  PetscCall(HarmonicSearchCreate(&gradients, &tally->pieces, original, tolerance, &search));
  while (!search.finished) {
    PetscCall(HarmonicSearchRemoveNext(&search, source, tally->incompatible));
    PetscCall(JudgeCurrent(tally,
                           "a net current flows round a hole or a period, or from one Dirichlet surface to another, "
                           "and has no way back; close the circuit with a return current or a Dirichlet surface"));
  }
  PetscCall(HarmonicSearchDestroy(&search));
  PetscCall(VecDestroy(&original));
  PetscCall(GradientsDestroy(&gradients));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakeCompatible(System system, KSP ksp, Vec source, double *share) {
  const double rounding = 1e-9;
  double norm;
  Tally tally;

  PetscFunctionBeginUser;
  *share = 0;
  PetscCall(VecNorm(source, NORM_1, &norm));
  if (norm == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ComponentsCreate(system->space->mesh, NULL, &tally.pieces));
  PetscCall(PetscCalloc3(tally.pieces.count, &tally.source, tally.pieces.count, &tally.incompatible,
                         system->space->mesh->cells + 1, &tally.source_by_cell));
  PetscCall(MeasureSource(system, &tally));
  PetscCall(system->space->family == CURLEW_H1 ? RemoveConstants(system, source, &tally)
                                               : RemoveCurlFree(system, ksp, source, &tally));
  const double whole = Total(&tally, tally.source), incompatible = Total(&tally, tally.incompatible);
  if (incompatible > PetscSqr(rounding) * whole) *share = sqrt(incompatible / whole);
  PetscCall(PetscFree3(tally.source, tally.incompatible, tally.source_by_cell));
  PetscCall(ComponentsDestroy(&tally.pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
