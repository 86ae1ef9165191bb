// A linear term's matrix entries. Its action on each unit vector of a cell gives the cells' matrices, which are summed
// row by row.
#include "fused/operator.h"

// The entries between one active input and one active output.
typedef struct {
  Operand *trial, *test;
  double *cell_matrices;  // [column][cell][row]
  Entries *entries;
} Collector;

static int EntriesACell(const Operand *operand) {
  return operand->shape.form.components * operand->shape.form.nodes;
}

PetscErrorCode TermProbeColumn(FusedTerm term, Operand *trial, int column) {
  const double one = 1;

  PetscFunctionBeginUser;
  PetscCall(OperandMakeCellVector(trial));
  PetscCall(CurlewCopy(term->backend, trial->cell_vector + column, &one, sizeof one));
  PetscCall(TermRun(term, CELL_MATRIX, 0, term->cells, NULL, NULL));
  PetscCall(CurlewZero(term->backend, trial->cell_vector + column, sizeof one));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeCellMatrices(FusedTerm term, Collector *collector) {
  const size_t size = CellVectorSize(collector->test->restriction);

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(size * EntriesACell(collector->trial), &collector->cell_matrices));
  for (int column = 0; column < EntriesACell(collector->trial); column++) {
    PetscCall(TermProbeColumn(term, collector->trial, column));
    PetscCall(CurlewCopy(term->backend, collector->cell_matrices + column * size, collector->test->cell_vector,
                         size * sizeof(double)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void AddCellRow(const Collector *collector, int position, double factor, RowSum *sum) {
  CurlewRestriction trial = collector->trial->restriction;
  const int nodes = trial->layout.nodes, cell = position / EntriesACell(collector->test);
  const size_t size = CellVectorSize(collector->test->restriction);
  const double *value = collector->cell_matrices + position;
  const int32_t *offsets = HasIrregularRows(trial) ? NULL : trial->arrays[OFFSETS].host;
  const bool *flips = trial->arrays[FLIPS].host;
  HostTerm terms[MAX_TERMS];

  for (PetscCount c = 0, shift = 0; c < trial->layout.components; c++, shift += RestrictionComponentStride(trial)) {
    for (PetscCount at = (PetscCount)cell * nodes, end = at + nodes; offsets && at < end; at++, value += size)
      RowSumAdd(sum, offsets[at] + shift, (flips ? 1 - 2 * flips[at] : 1) * factor * *value);
    for (int node = 0; !offsets && node < nodes; node++, value += size)
      for (int t = RestrictionGetRow(trial, CURLEW_SIGNED, cell, node, terms); t-- > 0;)
        RowSumAdd(sum, terms[t].entry + shift, factor * terms[t].coefficient * *value);
  }
}

static PetscErrorCode Collect(FusedTerm term, Collector *collector) {
  const PetscCount terms = (PetscCount)CellVectorSize(collector->test->restriction) * EntriesACell(collector->trial);
  const PetscInt *numbers = collector->entries->numbers;
  RowSum sum;
  TransposedRows rows;

  PetscFunctionBeginUser;
  PetscCall(ProbeCellMatrices(term, collector));
  PetscCall(RestrictionTranspose(collector->test->restriction, CURLEW_SIGNED, &rows));
  PetscCall(RowSumCreate(collector->trial->restriction->layout.vector_size, &sum));
  if (!collector->entries->diagonal_only) PetscCall(EntriesReserve(collector->entries, terms / 4));  // a guess
  for (PetscInt row = 0; row < collector->test->restriction->layout.vector_size; row++) {
    if (numbers && numbers[row] < 0) continue;
    for (int t = rows.starts[row]; t < rows.starts[row + 1]; t++) {
      const double factor = (rows.words[t] < 0 ? -1 : 1) * (rows.magnitudes ? rows.magnitudes[t] : 1);
      AddCellRow(collector, rows.words[t] & OFFSET_BITS, factor, &sum);
    }
    if (sum.count) PetscCall(RowSumList(&sum, row, collector->entries));
  }
  PetscCall(PetscFree(collector->cell_matrices));
  PetscCall(RowSumDestroy(&sum));
  PetscCall(PetscFree(rows.starts));
  PetscCall(PetscFree(rows.words));
  PetscCall(PetscFree(rows.magnitudes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TermListEntries(FusedTerm term, Entries *entries) {
  Operand *const end = term->operands + term->num_operands;

  PetscFunctionBeginUser;
  for (Operand *trial = term->operands; term->cells && trial < end; trial++)
    for (Operand *test = term->operands; test < end; test++)
      if (trial->shape.active && !trial->shape.output && test->shape.active && test->shape.output)
        PetscCall(Collect(term, &(Collector){.trial = trial, .test = test, .entries = entries}));
  for (Operand *operand = term->operands; operand < end; operand++)
    PetscCall(CurlewFree(term->backend, &operand->cell_vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}
