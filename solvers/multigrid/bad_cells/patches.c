#include "solvers/multigrid/bad_cells/patches.h"

#include <curlew/unknowns.h>

#include "fused/operator.h"
#include "runtime/phases.h"
#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/layout.h"
#include "solvers/multigrid/bad_cells/piece_kernels.h"

// What pieces need of the unknowns, on the host.
typedef struct {
  Space space;
  PetscMPIInt rank;
  double shift;  // by which the diagonal is raised
  UnknownId *ghost_ids;
  double *diagonal;  // of the owned unknowns and the ghosts
} LocalUnknowns;

// Some bad cells of one block.
typedef struct {
  const LocalUnknowns *unknowns;
  CurlewElement element;
  const BadCell *cells;
  PetscInt count;
  CurlewLayout layout;
  CurlewIndices indices;
  int64_t *starts;  // by cell, and last the end, of their pieces in these words
  int64_t *words;
} CellBatch;

static PetscErrorCode LocalUnknownsCreate(Space space, Mat matrix, LocalUnknowns *unknowns) {
  const PetscSFNode *owners;
  const PetscInt *leaves;
  const double *values;
  Vec diagonal;

  PetscFunctionBeginUser;
  unknowns->space = space;
  PetscCallMPI(MPI_Comm_rank(space->mesh->comm, &unknowns->rank));
  PetscCall(PetscMalloc2(space->ghosts, &unknowns->ghost_ids, space->owned + space->ghosts + 1, &unknowns->diagonal));
  PetscCall(PetscSFGetGraph(space->halo, NULL, NULL, &leaves, &owners));
  for (PetscInt i = 0; i < space->ghosts; i++)
    unknowns->ghost_ids[leaves ? leaves[i] : i] = UnknownIdOf(owners[i].rank, owners[i].index);
  PetscCall(MatCreateVecs(matrix, NULL, &diagonal));
  PetscCall(MatGetDiagonal(matrix, diagonal));
  PetscCall(VecGetArrayRead(diagonal, &values));
  ParallelCopy(unknowns->diagonal, values, space->owned * sizeof *values);
  PetscCall(PetscSFBcastBegin(space->halo, MPI_DOUBLE, values, unknowns->diagonal + space->owned, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(space->halo, MPI_DOUBLE, values, unknowns->diagonal + space->owned, MPI_REPLACE));
  PetscCall(VecRestoreArrayRead(diagonal, &values));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A row of the cell's vector, or of its matrix, is a component's node.
static PetscInt IndexOfRow(const CellBatch *batch, PetscCount cell, int64_t row) {
  const int nodes = batch->layout.nodes;
  return batch->indices.offsets[cell * nodes + row % nodes] + (PetscInt)(row / nodes) * batch->layout.component_stride;
}

// Returns how many of the share's rows are not fixed, and lists them unless `rows` is NULL.
static int ListRows(const CellBatch *batch, PetscCount cell, Share share, int64_t rows[]) {
  Space space = batch->unknowns->space;
  int count = 0;

  for (int entity = 0; share.entities >> entity; entity++) {
    const int *functions;
    const int size =
        share.entities >> entity & 1 ? CurlewElementGetUnknowns(batch->element, entity, &functions)->size : 0;
    if (!size || IndexOfRow(batch, cell, functions[0]) >= space->owned + space->ghosts) continue;
    for (int i = 0; i < size; i++)
      for (int c = 0; c < space->components; c++, count++)
        if (rows) rows[count] = c * batch->layout.nodes + functions[i];
  }
  return count;
}

// Returns how many words the cell's pieces take. Once there are words, it also writes their rows, and zeros.
static int64_t BeginPieces(const CellBatch *batch, PetscCount cell) {
  const CurlewReferenceCell *shape = CurlewShapeGetCell(CurlewElementGetInfo(batch->element)->shape);
  Share shares[MAX_SHARES];
  int64_t used = 0;

  for (int s = 0, count = ListShares(shape, &batch->cells[cell], shares); s < count; s++) {
    const int size = ListRows(batch, cell, shares[s], NULL);
    if (size && batch->words) {
      Piece *piece = memset(batch->words + batch->starts[cell] + used, 0, PieceWords(size) * sizeof *batch->words);
      *piece = (Piece){shares[s].patch, size, shares[s].rank};
      ListRows(batch, cell, shares[s], piece->unknowns);
    }
    used += size ? PieceWords(size) : 0;
  }
  return used;
}

// Sets their diagonals, and replaces their rows by the unknowns.
static void FinishPieces(const CellBatch *batch, PetscCount cell) {
  const LocalUnknowns *local = batch->unknowns;
  const PetscInt owned = local->space->owned;

  for (int64_t at = batch->starts[cell]; at < batch->starts[cell + 1];) {
    Piece *piece = (Piece *)(batch->words + at);
    for (int64_t i = 0; i < piece->size; i++) {
      const PetscInt index = IndexOfRow(batch, cell, piece->unknowns[i]);
      PieceEntries(piece)[i * (i + 3) / 2] = (1 + local->shift) * local->diagonal[index];
      piece->unknowns[i] = index < owned ? UnknownIdOf(local->rank, index) : local->ghost_ids[index - owned];
    }
    at += PieceWords(piece->size);
  }
}

// Terms on surfaces are left to the diagonal.
static PetscErrorCode AddTerms(Form form, int block, const int32_t cells[], PieceArguments args) {
  CurlewBackend backend = form->discretization->backend;
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &op));
  for (int t = 0; t < op->num_terms; t++) {
    Operand *trial = TermGetActiveOperand(op->terms[t], PETSC_FALSE);
    Operand *test = TermGetActiveOperand(op->terms[t], PETSC_TRUE);
    if (!trial || !test || test->restriction != form->discretization->blocks[block].restriction) continue;
    PetscCall(TermFindCellMatrices(op->terms[t], trial, test, args.cells, cells, (double **)&args.matrices));
    PetscCall(PrebuiltRun(backend, &AddToPieces, args.cells, 0, &args));
    PetscCall(CurlewFree(backend, &args.matrices));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Lines need few of a cell's entries, so they are picked where the matrices are.
static PetscErrorCode FillPieces(Form form, int block, const int32_t cells[], const CellBatch *batch) {
  CurlewBackend backend = form->discretization->backend;
  const CurlewLayout layout = batch->layout;
  const size_t nodes = (size_t)layout.cells * layout.nodes, bytes = batch->starts[layout.cells] * sizeof *batch->words;
  PieceArguments args = {(int)layout.cells, layout.nodes, .size = layout.nodes * layout.components};

  PetscFunctionBeginUser;
  if (batch->indices.flips) PetscCall(Upload(backend, batch->indices.flips, nodes * sizeof(bool), &args.flips));
  if (batch->indices.tridiagonal) PetscCall(Upload(backend, batch->indices.tridiagonal, 3 * nodes, &args.tridiagonal));
  PetscCall(Upload(backend, batch->starts, (layout.cells + 1) * sizeof *batch->starts, &args.starts));
  PetscCall(Upload(backend, batch->words, bytes, &args.words));
  PetscCall(AddTerms(form, block, cells, args));
  PetscCall(CurlewCopy(backend, batch->words, args.words, bytes));
  PetscCall(CurlewFree(backend, &args.flips));
  PetscCall(CurlewFree(backend, &args.tridiagonal));
  PetscCall(CurlewFree(backend, &args.starts));
  PetscCall(CurlewFree(backend, &args.words));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AppendBatch(Form form, int block, CellBatch batch, PieceStream *stream) {
  int32_t *cells;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(batch.count, &cells, batch.count + 1, &batch.starts));
  for (PetscInt c = 0; c < batch.count; c++) cells[c] = batch.cells[c].cell;
  PetscCall(SpaceCreateIndicesOfCells(form->space, block, batch.count, cells, &batch.layout, &batch.indices));
  PARALLEL_BATCHES(c, batch.count) batch.starts[c + 1] = BeginPieces(&batch, c);
  for (PetscInt c = 0; c < batch.count; c++) batch.starts[c + 1] += batch.starts[c];
  const int64_t added = batch.starts[batch.count];
  if (added) {
    PetscCall(PetscRealloc((stream->count + added) * sizeof *stream->words, &stream->words));
    batch.words = stream->words + stream->count;
    stream->count += added;
    PARALLEL_BATCHES(c, batch.count) BeginPieces(&batch, c);
    PetscCall(FillPieces(form, block, cells, &batch));
    PARALLEL_BATCHES(c, batch.count) FinishPieces(&batch, c);
  }
  PetscCall(SpaceDestroyIndices(&batch.indices));
  PetscCall(PetscFree2(cells, batch.starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RequestPatchKernels(Form form) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &op));
  PetscCall(OperatorRequest(op, FOR_ENTRIES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreatePatches(Form form, const BadCells *bad, Mat matrix, PatchSolver *solver) {
  const PetscCount few_entries = 1 << 23;  // a batch's matrices have these, and as many as the block's cell vector
  Space space = form->space;
  PieceStream stream = {0};
  // A patch may hold null vectors, and must not blow up the rounding in them.
  LocalUnknowns unknowns = {.shift = bad->singular ? 1e-7 : 1e-12};

  PetscFunctionBeginUser;
  PetscCall(LocalUnknownsCreate(space, matrix, &unknowns));
  for (int b = 0; b < space->mesh->num_blocks; b++) {
    const PetscCount size = (PetscCount)CurlewElementGetInfo(space->elements[b])->size * space->components;
    const PetscCount most = few_entries / (size * size) + space->mesh->blocks[b].cells / size + 1;
    for (PetscCount first = bad->starts[b]; first < bad->starts[b + 1]; first += most) {
      const PetscInt count = (PetscInt)PetscMin(most, bad->starts[b + 1] - first);
      CallPhase("taking the cells' matrices",
                AppendBatch(form, b, (CellBatch){&unknowns, space->elements[b], bad->cells + first, .count = count},
                            &stream));
    }
  }
  PetscCall(PetscFree2(unknowns.ghost_ids, unknowns.diagonal));
  CallPhase("factoring", PatchSolverCreate(form->discretization->backend, space->mesh->comm, stream, solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}
