// Classical algebraic multigrid, in the backend's memory. The coarse unknowns are a parallel independent set of the
// strong couplings (PMIS; De Sterck, Yang and Heys, 2006), and the others are interpolated from up to two steps away
// by sparse products ("ext+e"; Li, Sjogreen and Yang, 2021). Each row judges strength by its own largest coupling,
// which follows both jumps and anisotropy.
#include "solvers/multigrid/coarse/algebraic/classical_kernels.h"
#include "solvers/multigrid/coarse/methods.h"

// Well above the 1/4 that a stretched quad or hex has along its diagonals, and below the 1/2 at the corners of a cube.
static const double strength = 0.45;
enum { MOST_WEIGHTS = 4 };  // in a row of the prolongation; more would fill the coarse matrices

static PetscErrorCode RunOnRows(Sparse matrix, const Prebuilt *kernel, ClassicalArguments *args, double *to_share) {
  PetscFunctionBeginUser;
  PetscCall(PrebuiltRun(matrix->backend, kernel, matrix->rows->n, 0, args));
  if (to_share) PetscCall(SparseFillGhosts(matrix, to_share));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Split(Sparse matrix, ClassicalArguments *args) {
  CurlewBackend backend = matrix->backend;

  PetscFunctionBeginUser;
  PetscCall(RunOnRows(matrix, &FindDominantRows, args, args->signs));
  PetscCall(RunOnRows(matrix, &FindThresholds, args, args->thresholds));
  PetscCall(RunOnRows(matrix, &WeighUnknowns, args, args->states));
  for (int undecided = 1; undecided;) {
    PetscCall(CurlewZero(backend, args->flags, sizeof undecided));
    PetscCall(RunOnRows(matrix, &PromoteHeaviest, args, args->next_states));
    PetscCall(RunOnRows(matrix, &DemoteDependants, args, args->states));
    PetscCall(CurlewCopy(backend, &undecided, args->flags, sizeof undecided));
    PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &undecided, 1, MPI_INT, MPI_MAX, SparseComm(matrix)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Few rows are not worth their messages, so the first of each group of ranks then takes those of all.
static PetscErrorCode GatherIfSmall(PetscLayout spread, PetscLayout *gathered) {
  const PetscInt64 fewest_rows = 200;
  PetscMPIInt rank, group = 1;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(spread->comm, &rank));
  while (group < spread->size && (PetscInt64)spread->N * group < fewest_rows * spread->size) group *= 2;
  const PetscInt rows = rank % group ? 0 : spread->range[PetscMin(rank + group, spread->size)] - spread->rstart;
  PetscCall(PetscLayoutCreateFromSizes(spread->comm, rows, spread->N, 1, gathered));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the next level's unknowns to those of them that are this level's.
static PetscErrorCode CreateInjection(Sparse matrix, ClassicalArguments *args, Sparse *injection) {
  PetscLayout spread, columns;
  LocalRows local;

  PetscFunctionBeginUser;
  PetscCall(RunOnRows(matrix, &FlagCoarse, args, NULL));
  PetscCall(CsrCreate(matrix->backend, args->matrix.rows, 0, &args->flags, &args->result));
  PetscCall(RunOnRows(matrix, &NumberCoarse, args, NULL));
  PetscCall(PetscLayoutCreateFromSizes(matrix->rows->comm, (PetscInt)args->result.entries, PETSC_DECIDE, 1, &spread));
  PetscCall(GatherIfSmall(spread, &columns));
  const PetscInt given_away = columns->n ? 0 : spread->n;
  local.csr = args->result;
  local.csr.columns = (int)(columns->n + given_away);
  PetscCall(PetscMalloc1(given_away, &local.ghost_numbers));
  for (PetscInt i = 0; i < given_away; i++) local.ghost_numbers[i] = spread->rstart + i;
  PetscCall(SparseCreate(matrix->backend, matrix->rows, columns, local, injection));
  PetscCall(PetscLayoutDestroy(&spread));
  PetscCall(PetscLayoutDestroy(&columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each unknown's couplings, spread over the coarse unknowns on which its neighbours depend.
static PetscErrorCode FindWeights(Sparse matrix, ClassicalArguments *args, Sparse *weights) {
  CurlewBackend backend = matrix->backend;
  Sparse injection, dependencies, shares, coarse_shares;

  PetscFunctionBeginUser;
  PetscCall(CreateInjection(matrix, args, &injection));
  args->result = args->matrix;
  PetscCall(AllocateArray(backend, args->result.entries, &args->result.indices));
  PetscCall(AllocateArray(backend, args->result.entries, &args->result.values));
  PetscCall(RunOnRows(matrix, &ListDependencies, args, NULL));
  PetscCall(SparseCreateFiltered(matrix, args->result, &dependencies));
  PetscCall(RunOnRows(matrix, &ShareAmongCoarse, args, NULL));
  PetscCall(SparseCreateFiltered(matrix, args->result, &shares));
  PetscCall(CurlewFree(backend, &args->result.indices));
  PetscCall(CurlewFree(backend, &args->result.values));
  PetscCall(SparseMultiply(shares, injection, &coarse_shares));
  PetscCall(SparseMultiply(dependencies, coarse_shares, weights));
  Sparse *const steps[] = {&injection, &dependencies, &shares, &coarse_shares};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(steps); i++) PetscCall(SparseDestroy(steps[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateProlongation(Sparse matrix, Sparse *prolongation) {
  CurlewBackend backend = matrix->backend;
  ClassicalArguments args = {.matrix = matrix->local.csr, .first_row = matrix->rows->rstart, .strength = strength};
  double **const arrays[] = {&args.signs, &args.thresholds, &args.excess, &args.states, &args.next_states};
  Sparse weights;

  PetscFunctionBeginUser;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++)
    PetscCall(AllocateArray(backend, args.matrix.columns + 1, arrays[i]));
  PetscCall(AllocateArray(backend, args.matrix.rows + 1, &args.flags));
  PetscCall(Split(matrix, &args));
  PetscCall(FindWeights(matrix, &args, &weights));
  args.matrix = weights->local.csr;
  PetscCall(CsrCreateOfWidth(backend, args.matrix.rows, args.matrix.columns, MOST_WEIGHTS, &args.result));
  PetscCall(RunOnRows(weights, &KeepLargestWeights, &args, NULL));
  PetscCall(SparseCreateFiltered(weights, args.result, prolongation));
  PetscCall(CsrDestroy(backend, &args.result));
  PetscCall(SparseDestroy(&weights));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) PetscCall(CurlewFree(backend, arrays[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddClassicalStages(Hierarchy *hierarchy, PetscInt direct_size, bool singular) {
  Sparse matrix, prolongation;

  PetscFunctionBeginUser;
  for (;;) {
    PetscCall(GetStored(LastStage(hierarchy)->smoother.matrix, &matrix, NULL));
    if (matrix->rows->N <= direct_size) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCheck(hierarchy->count < MAX_STAGES, SparseComm(matrix), PETSC_ERR_USER_INPUT,
               "Algebraic multigrid cannot coarsen this matrix; choose another preconditioner");
    PetscCall(CreateProlongation(matrix, &prolongation));
    PetscCall(HierarchyAppend(hierarchy, &prolongation, NULL));
    PetscCall(GetStored(LastStage(hierarchy)->smoother.matrix, &matrix, NULL));
    if (singular) PetscCall(RUN(matrix->backend, ClearLoneUnknowns, matrix->rows->n, .matrix = matrix->local.csr));
  }
}
