// The matrix-free Mat: kernels work on PETSc's vectors in place, and interior cells hide the halo exchange.
#include "parallel/matrix.h"

PetscErrorCode GetHaloSizes(CurlewOperator op, PetscSF halo, PetscInt *owned, PetscInt *ghosts) {
  PetscInt lowest, highest;

  PetscFunctionBeginUser;
  PetscCall(PetscSFGetGraph(halo, owned, ghosts, NULL, NULL));
  PetscCall(PetscSFGetLeafRange(halo, &lowest, &highest));
  PetscCheck(op->x_size == op->y_size && *owned >= 0 && (PetscCount)*owned + *ghosts <= op->x_size && highest < *ghosts,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The operator must be square, with room for the halo's roots and for its leaves, numbered from 0");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckMemory(CurlewBackend backend, PetscInt size, PetscMemType memory) {
  PetscFunctionBeginUser;
  PetscCheck(!size || OnGpu(backend) == PetscMemTypeDevice(memory), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The vector is not in the backend's memory; make it with MatCreateVecs or CurlewVecCreate");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscMemType MemoryOf(const ShellMatrix *matrix) {
  return OnGpu(matrix->op->backend) ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST;
}

static PetscErrorCode CreateArrivals(ShellMatrix *matrix) {
  CurlewBackend backend = matrix->op->backend;
  const PetscInt *degrees;
  PetscInt count = 0;
  int32_t *offsets;

  PetscFunctionBeginUser;
  PetscCall(PetscSFComputeDegreeBegin(matrix->halo, &degrees));
  PetscCall(PetscSFComputeDegreeEnd(matrix->halo, &degrees));
  for (PetscInt root = 0; root < matrix->owned; root++) count += degrees[root];
  PetscCall(PetscMalloc1(count, &offsets));
  for (PetscInt root = 0, at = 0; root < matrix->owned; root++)
    for (PetscInt d = 0; d < degrees[root]; d++) offsets[at++] = (int32_t)root;
  PetscCall(CurlewRestrictionCreate(backend, (CurlewLayout){count, 1, 1, 0, matrix->owned},
                                    (CurlewIndices){.offsets = offsets}, CURLEW_HOST, CURLEW_OWN, &matrix->arrivals));
  PetscCall(CurlewAllocate(backend, count * sizeof(double), &matrix->arrived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// On a GPU, PetscSF adds with atomics where several ranks share an unknown.
static PetscErrorCode AddGhostsInOrder(ShellMatrix *matrix, const double ghosts[], double owned[]) {
  const PetscMemType memory = MemoryOf(matrix);
  PetscSF separate;

  PetscFunctionBeginUser;
  if (!matrix->arrivals) PetscCall(CreateArrivals(matrix));
  PetscCall(PetscSFGetMultiSF(matrix->halo, &separate));
  PetscCall(PetscSFReduceWithMemTypeBegin(separate, MPI_DOUBLE, memory, ghosts, memory, matrix->arrived, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(separate, MPI_DOUBLE, ghosts, matrix->arrived, MPI_REPLACE));
  PetscCall(CurlewRestrictionApplyTranspose(matrix->arrivals, CURLEW_SIGNED, matrix->arrived, owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginAddingGhosts(ShellMatrix *matrix, const double ghosts[], double owned[]) {
  const PetscMemType memory = MemoryOf(matrix);

  PetscFunctionBeginUser;
  if (matrix->communicates && !SumsByOwner(matrix->op->backend))
    PetscCall(PetscSFReduceWithMemTypeBegin(matrix->halo, MPI_DOUBLE, memory, ghosts, memory, owned, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndAddingGhosts(ShellMatrix *matrix, const double ghosts[], double owned[]) {
  PetscFunctionBeginUser;
  if (!matrix->communicates) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SumsByOwner(matrix->op->backend) ? AddGhostsInOrder(matrix, ghosts, owned)
                                             : PetscSFReduceEnd(matrix->halo, MPI_DOUBLE, ghosts, owned, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { WHILE_GHOSTS_ARRIVE, WITH_GHOSTS, WHILE_GHOSTS_LEAVE } Stage;

// Half of the interior hides each exchange. Without any, or for deterministic sums, a term runs in one piece.
static PetscErrorCode RunStage(ShellMatrix *matrix, Stage stage, const Application *application) {
  const PetscBool overlaps = matrix->communicates && !SumsByOwner(matrix->op->backend);

  PetscFunctionBeginUser;
  for (int t = 0; t < matrix->op->num_terms; t++) {
    Term term = matrix->op->terms[t];
    const PetscInt interior = overlaps ? matrix->interior_cells[t] : 0;
    const PetscInt ranges[][2] = {{0, interior / 2}, {interior, term->cells}, {interior / 2, interior}};
    PetscCall(OperatorRunTerm(matrix->op, term, ranges[stage][0], ranges[stage][1], application));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Kernels index the tail by an entry's number in the whole local vector.
static double *ShiftedTail(const ShellMatrix *matrix, const double *tail) {
  return (double *)((uintptr_t)tail - (uintptr_t)matrix->owned * sizeof *tail);  // NOLINT(performance-no-int-to-ptr)
}

PetscErrorCode ShellMatrixMultiply(ShellMatrix *matrix, const double x[], double y[], double *energy) {
  const PetscMemType memory = MemoryOf(matrix);
  const Application application = {
      .x = {(double *)x, ShiftedTail(matrix, matrix->x_tail), matrix->owned, matrix->owned},
      .y = {y, ShiftedTail(matrix, matrix->y_tail), matrix->owned, matrix->first_private},
      .energy = energy};

  PetscFunctionBeginUser;
  if (matrix->communicates)
    PetscCall(PetscSFBcastWithMemTypeBegin(matrix->halo, MPI_DOUBLE, memory, x, memory, matrix->x_tail, MPI_REPLACE));
  PetscCall(CurlewZero(matrix->op->backend, matrix->y_tail, matrix->ghosts * sizeof *y));
  PetscCall(RunStage(matrix, WHILE_GHOSTS_ARRIVE, &application));
  if (matrix->communicates) PetscCall(PetscSFBcastEnd(matrix->halo, MPI_DOUBLE, x, matrix->x_tail, MPI_REPLACE));
  PetscCall(RunStage(matrix, WITH_GHOSTS, &application));
  PetscCall(BeginAddingGhosts(matrix, matrix->y_tail, y));
  PetscCall(RunStage(matrix, WHILE_GHOSTS_LEAVE, &application));
  PetscCall(EndAddingGhosts(matrix, matrix->y_tail, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat mat, Vec x, Vec y) {
  ShellMatrix *matrix;
  PetscMemType x_memory, y_memory;
  const double *in;
  double *out;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &matrix));
  PetscCall(VecGetArrayReadAndMemType(x, &in, &x_memory));
  PetscCall(VecGetArrayWriteAndMemType(y, &out, &y_memory));
  PetscCall(CheckMemory(matrix->op->backend, matrix->owned, x_memory));
  PetscCall(CheckMemory(matrix->op->backend, matrix->owned, y_memory));
  PetscCall(CurlewZero(matrix->op->backend, out, matrix->first_private * sizeof *out));
  PetscCall(ShellMatrixMultiply(matrix, in, out, NULL));
  PetscCall(VecRestoreArrayWriteAndMemType(y, &out));
  PetscCall(VecRestoreArrayReadAndMemType(x, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonal(Mat mat, Vec diagonal) {
  ShellMatrix *matrix;
  PetscMemType memory;
  double *local, *owned;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &matrix));
  CurlewBackend backend = matrix->op->backend;
  PetscCall(CurlewAllocate(backend, (matrix->op->y_size + 1) * sizeof *local, &local));
  PetscCall(CurlewOperatorGetDiagonal(matrix->op, local));
  PetscCall(VecGetArrayWriteAndMemType(diagonal, &owned, &memory));
  PetscCall(CheckMemory(backend, matrix->owned, memory));
  PetscCall(CurlewCopy(backend, owned, local, matrix->owned * sizeof *local));
  PetscCall(CurlewCopy(backend, matrix->y_tail, local + matrix->owned, matrix->ghosts * sizeof *local));
  PetscCall(BeginAddingGhosts(matrix, matrix->y_tail, owned));
  PetscCall(EndAddingGhosts(matrix, matrix->y_tail, owned));
  PetscCall(VecRestoreArrayWriteAndMemType(diagonal, &owned));
  PetscCall(CurlewFree(backend, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Mat mat) {
  ShellMatrix *matrix;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(mat, &matrix));
  CurlewBackend backend = matrix->op->backend;
  PetscCall(CurlewFree(backend, &matrix->x_tail));
  PetscCall(CurlewFree(backend, &matrix->y_tail));
  PetscCall(CurlewFree(backend, &matrix->arrived));
  PetscCall(CurlewRestrictionDestroy(&matrix->arrivals));
  PetscCall(CurlewOperatorDestroy(&matrix->op));
  PetscCall(PetscSFDestroy(&matrix->halo));
  PetscCall(PetscFree(matrix->interior_cells));
  PetscCall(PetscFree(matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt FirstCellWithGhost(const ShellMatrix *matrix, CurlewRestriction restriction) {
  const CurlewLayout *layout = &restriction->layout;
  const int32_t *offsets = restriction->arrays[OFFSETS].host;

  for (PetscCount i = 0; matrix->ghosts && i < (PetscCount)layout->cells * layout->nodes; i++)
    for (int c = 0; c < layout->components; c++) {
      const PetscInt ghost = offsets[i] + c * layout->component_stride - matrix->owned;
      if (ghost >= 0 && ghost < matrix->ghosts) return (PetscInt)(i / layout->nodes);
    }
  return layout->cells;
}

static PetscErrorCode FindInteriorCells(ShellMatrix *matrix) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(matrix->op->num_terms, &matrix->interior_cells));
  for (int t = 0; t < matrix->op->num_terms; t++) {
    Term term = matrix->op->terms[t];
    matrix->interior_cells[t] = term->cells;
    for (const Port *port = term->ports; port < term->ports + term->num_ports; port++) {
      if (!port->shape.active) continue;
      PetscCheck(port->shape.form.terms || matrix->owned == matrix->op->x_size, PETSC_COMM_SELF, PETSC_ERR_SUP,
                 "An active field with a strided restriction cannot have ghosts or fixed unknowns");
      const PetscInt first = FirstCellWithGhost(matrix, port->restriction);
      matrix->interior_cells[t] = PetscMin(matrix->interior_cells[t], first);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreate(CurlewOperator op, PetscSF halo, Mat *mat) {
  MPI_Comm comm = PetscObjectComm((PetscObject)halo);
  ShellMatrix *matrix;
  PetscMPIInt ranks;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&matrix));
  PetscCall(GetHaloSizes(op, halo, &matrix->owned, &matrix->ghosts));
  PetscCall(PetscObjectReference((PetscObject)halo));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  op->references++;
  matrix->op = op;
  matrix->halo = halo;
  matrix->communicates = ranks > 1 || matrix->ghosts;
  PetscCall(CurlewAllocate(op->backend, (op->x_size - matrix->owned) * sizeof(double), &matrix->x_tail));
  PetscCall(CurlewAllocate(op->backend, (op->y_size - matrix->owned) * sizeof(double), &matrix->y_tail));
  PetscCall(OperatorFindPrivate(op, NULL, matrix->owned, &matrix->first_private));
  PetscCall(FindInteriorCells(matrix));

  PetscCall(MatCreateShell(comm, matrix->owned, matrix->owned, PETSC_DETERMINE, PETSC_DETERMINE, matrix, mat));
  PetscCall(MatShellSetVecType(*mat, OnGpu(op->backend) ? VECCUDA : VECSTANDARD));
  PetscCall(MatShellSetOperation(*mat, MATOP_MULT, (PetscErrorCodeFn *)Multiply));
  PetscCall(MatShellSetOperation(*mat, MATOP_GET_DIAGONAL, (PetscErrorCodeFn *)GetDiagonal));
  PetscCall(MatShellSetOperation(*mat, MATOP_DESTROY, (PetscErrorCodeFn *)Destroy));
  PetscCall(MatGetState(*mat, &matrix->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetShellMatrix(Mat mat, ShellMatrix **matrix) {
  PetscErrorCodeFn *multiply = NULL;
  PetscObjectState state;
  PetscBool shell;

  PetscFunctionBeginUser;
  *matrix = NULL;
  PetscCall(PetscObjectTypeCompare((PetscObject)mat, MATSHELL, &shell));
  if (shell) PetscCall(MatShellGetOperation(mat, MATOP_MULT, &multiply));
  if (multiply != (PetscErrorCodeFn *)Multiply) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatShellGetContext(mat, matrix));
  PetscCall(MatGetState(mat, &state));
  if (state != (*matrix)->state) *matrix = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
