// A linear term's matrix entries. Its action on each unit vector of a cell gives the cells' matrices, which are summed
// here row by row: PETSc would sort all their entries first, at several times the cost.
#include "fused/operator.h"

// The entries between one active input and one active output.
typedef struct {
  Port *trial, *test;
  PetscBool diagonal_only;
  double *cell_matrices;  // [column][cell][row]
  TransposedRows rows;
  PetscCount *last_seen;  // by column of the matrix: one more than the place of its latest entry
  Entries *entries;
} Collector;

static int EntriesACell(const Port *port) {
  return port->shape.form.components * port->shape.form.nodes;
}

PetscErrorCode TermProbeColumn(Term term, Port *trial, int column) {
  const double one = 1;
  SplitVector vectors[PORT_COUNT];
  double *unit;

  PetscFunctionBeginUser;
  GetPassiveVectors(term, vectors);
  PetscCall(PortGetCellVector(trial, &unit));
  PetscCall(CurlewCopy(term->backend, unit + column, &one, sizeof one));
  PetscCall(TermRun(term, CELL_MATRIX, 0, term->cells, vectors, NULL));
  PetscCall(CurlewZero(term->backend, unit + column, sizeof one));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeCellMatrices(Term term, Collector *collector) {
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

static PetscErrorCode Reserve(Entries *entries, PetscCount more) {
  PetscFunctionBeginUser;
  if (entries->count + more <= entries->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  entries->capacity = 2 * (entries->count + more);
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->rows, &entries->rows));
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->columns, &entries->columns));
  PetscCall(PetscRealloc(entries->capacity * sizeof *entries->values, &entries->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Adds one row of a cell's matrix to the matrix's row, whose entries begin at `row_start`.
static void AddCellRow(Collector *collector, PetscInt row, PetscCount row_start, int position, double factor) {
  CurlewRestriction trial = collector->trial->restriction;
  const size_t size = CellVectorSize(collector->test->restriction);
  const int cell = position / EntriesACell(collector->test);
  const double *value = collector->cell_matrices + position;
  Entries *entries = collector->entries;
  HostTerm terms[MAX_TERMS];

  for (int c = 0; c < trial->layout.components; c++)
    for (int node = 0; node < trial->layout.nodes; node++, value += size) {
      const int count = RestrictionGetRow(trial, CURLEW_SIGNED, cell, node, terms);
      for (int t = 0; t < count; t++) {
        const PetscCount column = terms[t].entry + c * RestrictionComponentStride(trial);
        if (collector->diagonal_only && column != row) continue;
        if (collector->last_seen[column] <= row_start) {
          entries->rows[entries->count] = row;
          entries->columns[entries->count] = (PetscInt)column;
          entries->values[entries->count] = 0;
          collector->last_seen[column] = ++entries->count;
        }
        entries->values[collector->last_seen[column] - 1] += factor * terms[t].coefficient * *value;
      }
    }
}

static PetscErrorCode Collect(Term term, Collector *collector) {
  const TransposedRows *rows = &collector->rows;

  PetscFunctionBeginUser;
  PetscCall(ProbeCellMatrices(term, collector));
  PetscCall(RestrictionTranspose(collector->test->restriction, CURLEW_SIGNED, &collector->rows));
  PetscCall(PetscCalloc1(collector->trial->restriction->layout.vector_size, &collector->last_seen));
  for (PetscInt row = 0; row < collector->test->restriction->layout.vector_size; row++) {
    const PetscCount row_start = collector->entries->count;
    for (int t = rows->starts[row]; t < rows->starts[row + 1]; t++) {
      const double factor = (rows->words[t] < 0 ? -1 : 1) * (rows->magnitudes ? rows->magnitudes[t] : 1);
      PetscCall(Reserve(collector->entries, (PetscCount)EntriesACell(collector->trial) * MAX_TERMS));
      AddCellRow(collector, row, row_start, rows->words[t] & OFFSET_BITS, factor);
    }
  }
  PetscCall(PetscFree(collector->cell_matrices));
  PetscCall(PetscFree(collector->last_seen));
  PetscCall(PetscFree(collector->rows.starts));
  PetscCall(PetscFree(collector->rows.words));
  PetscCall(PetscFree(collector->rows.magnitudes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TermListEntries(Term term, PetscBool diagonal_only, Entries *entries) {
  Port *const end = term->ports + term->num_ports;

  PetscFunctionBeginUser;
  for (Port *trial = term->ports; term->cells && trial < end; trial++)
    for (Port *test = term->ports; test < end; test++)
      if (trial->shape.active && !trial->shape.output && test->shape.active && test->shape.output)
        PetscCall(Collect(
            term, &(Collector){.trial = trial, .test = test, .diagonal_only = diagonal_only, .entries = entries}));
  for (Port *port = term->ports; port < end; port++) PetscCall(CurlewFree(term->backend, &port->cell_vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EntriesDestroy(Entries *entries) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(entries->rows));
  PetscCall(PetscFree(entries->columns));
  PetscCall(PetscFree(entries->values));
  *entries = (Entries){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
