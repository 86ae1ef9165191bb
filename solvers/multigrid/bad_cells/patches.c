#include "solvers/multigrid/bad_cells/patches.h"

#include <curlew/unknowns.h>

#include "fused/operator.h"
#include "runtime/phases.h"
#include "runtime/threads.h"
#include "solvers/multigrid/bad_cells/layout.h"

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
  double *matrices;  // [column][cell][row]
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

// The weight of the row's unknown in the cell's own row + step.
static int FindWeight(const CellBatch *batch, PetscCount cell, int64_t row, int step) {
  const int nodes = batch->layout.nodes, node = (int)(row % nodes) + step;

  if (node < 0 || node >= nodes) return 0;
  if (batch->indices.tridiagonal) return batch->indices.tridiagonal[3 * (cell * nodes + node) + 1 - step];
  return batch->indices.flips && batch->indices.flips[cell * nodes + node] ? -1 : 1;
}

static double FindEntry(const CellBatch *batch, PetscCount cell, int64_t row, int64_t column) {
  const PetscCount size = (PetscCount)batch->layout.nodes * batch->layout.components;
  const int reach = batch->indices.tridiagonal != NULL;
  double sum = 0;

  for (int j = -reach; j <= reach; j++) {
    const int right = FindWeight(batch, cell, column, j);
    for (int i = -reach; right && i <= reach; i++) {
      const int left = FindWeight(batch, cell, row, i);
      if (left) sum += left * right * batch->matrices[((column + j) * batch->count + cell) * size + row + i];
    }
  }
  return sum;
}

// Its unknowns are still the cell's rows.
static void FinishPiece(const CellBatch *batch, PetscCount cell, Piece *piece) {
  const LocalUnknowns *local = batch->unknowns;
  const PetscInt owned = local->space->owned;
  double *entry = PieceEntries(piece);

  for (int i = 0; i < piece->size; i++) {
    for (int j = 0; j < i; j++) *entry++ = FindEntry(batch, cell, piece->unknowns[j], piece->unknowns[i]);
    *entry++ = (1 + local->shift) * local->diagonal[IndexOfRow(batch, cell, piece->unknowns[i])];
  }
  for (int i = 0; i < piece->size; i++) {
    const PetscInt index = IndexOfRow(batch, cell, piece->unknowns[i]);
    piece->unknowns[i] = index < owned ? UnknownIdOf(local->rank, index) : local->ghost_ids[index - owned];
  }
}

// Returns how many words they take, and writes them unless `words` is NULL.
static int64_t WritePieces(const CellBatch *batch, PetscCount cell, int64_t words[]) {
  const CurlewReferenceCell *shape = CurlewShapeGetCell(CurlewElementGetInfo(batch->element)->shape);
  Share shares[MAX_SHARES];
  int64_t used = 0;

  for (int s = 0, count = ListShares(shape, &batch->cells[cell], shares); s < count; s++) {
    Piece *piece = words ? (Piece *)(words + used) : NULL;
    const int size = ListRows(batch, cell, shares[s], piece ? piece->unknowns : NULL);
    if (!size) continue;
    used += PieceWords(size);
    if (!piece) continue;
    *piece = (Piece){shares[s].patch, size, shares[s].rank};
    FinishPiece(batch, cell, piece);
  }
  return used;
}

// Terms on surfaces are left to the diagonal.
static PetscErrorCode SumCellMatrices(Form form, int block, const int32_t cells[], CellBatch *batch) {
  CurlewBackend backend = form->discretization->backend;
  const PetscCount entries = batch->count * PetscSqr((PetscCount)batch->layout.nodes * batch->layout.components);
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &op));
  for (int t = 0; t < op->num_terms; t++) {
    Operand *trial = TermGetActiveOperand(op->terms[t], PETSC_FALSE),
            *test = TermGetActiveOperand(op->terms[t], PETSC_TRUE);
    double *matrices, *on_host, *earlier = batch->matrices;
    if (!trial || !test || test->restriction != form->discretization->blocks[block].restriction) continue;
    PetscCall(TermFindCellMatrices(op->terms[t], trial, test, batch->count, cells, &matrices));
    PetscCall(PetscMalloc1(entries, &on_host));
    PetscCall(CurlewCopy(backend, on_host, matrices, entries * sizeof *on_host));
    PetscCall(CurlewFree(backend, &matrices));
    PARALLEL_FOR(i, earlier ? entries : 0) on_host[i] += earlier[i];
    PetscCall(PetscFree(earlier));
    batch->matrices = on_host;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AppendBatch(Form form, int block, CellBatch batch, PieceStream *stream) {
  int64_t *starts;
  int32_t *cells;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(batch.count, &cells, batch.count + 1, &starts));
  for (PetscInt c = 0; c < batch.count; c++) cells[c] = batch.cells[c].cell;
  PetscCall(SpaceCreateIndicesOfCells(form->space, block, batch.count, cells, &batch.layout, &batch.indices));
  PetscCall(SumCellMatrices(form, block, cells, &batch));
  starts[0] = stream->count;
  PARALLEL_BATCHES(c, batch.count) starts[c + 1] = WritePieces(&batch, c, NULL);
  for (PetscInt c = 0; c < batch.count; c++) starts[c + 1] += starts[c];
  stream->count = starts[batch.count];
  PetscCall(PetscRealloc((stream->count + 2) * sizeof *stream->words, &stream->words));
  PARALLEL_BATCHES(c, batch.count) WritePieces(&batch, c, stream->words + starts[c]);
  PetscCall(PetscFree(batch.matrices));
  PetscCall(SpaceDestroyIndices(&batch.indices));
  PetscCall(PetscFree2(cells, starts));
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
