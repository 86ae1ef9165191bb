// A linear term's matrix entries, from its action on each unit vector of a cell.
#include "fused/operator.h"

typedef struct {
  Term term;
  PetscBool diagonal_only;
  PetscCount capacity;
  Entries *entries;
} Collector;

// An entry of the cell vector of an active port.
typedef struct {
  const Port *port;
  int component, node;
} CellEntry;

static int EntriesACell(const Port *port) {
  return port->shape.form.components * port->shape.form.nodes;
}

static PetscErrorCode Reserve(Collector *collector, PetscCount more) {
  Entries *entries = collector->entries;

  PetscFunctionBeginUser;
  if (entries->count + more <= collector->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  collector->capacity = 2 * (entries->count + more);
  PetscCall(PetscRealloc(collector->capacity * sizeof *entries->rows, &entries->rows));
  PetscCall(PetscRealloc(collector->capacity * sizeof *entries->columns, &entries->columns));
  PetscCall(PetscRealloc(collector->capacity * sizeof *entries->values, &entries->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int GetTerms(CellEntry entry, PetscInt cell, HostTerm terms[MAX_TERMS]) {
  const int count = RestrictionGetRow(entry.port->restriction, CURLEW_SIGNED, cell, entry.node, terms);
  for (int t = 0; t < count; t++)
    terms[t].entry += entry.component * RestrictionComponentStride(entry.port->restriction);
  return count;
}

// Spreads one column of each cell's matrix through the restrictions on both sides.
static PetscErrorCode CollectColumn(Collector *collector, CellEntry trial, const Port *test, const double values[]) {
  const int nodes = test->shape.form.nodes;
  Entries *entries = collector->entries;
  HostTerm rows[MAX_TERMS], columns[MAX_TERMS];

  PetscFunctionBeginUser;
  for (PetscInt cell = 0; cell < collector->term->cells; cell++) {
    const int num_columns = GetTerms(trial, cell, columns);
    PetscCall(Reserve(collector, (PetscCount)EntriesACell(test) * MAX_TERMS * MAX_TERMS));
    for (int i = 0; i < EntriesACell(test); i++, values++) {
      const int num_rows = GetTerms((CellEntry){test, i / nodes, i % nodes}, cell, rows);
      for (const HostTerm *row = rows; row < rows + num_rows; row++)
        for (const HostTerm *column = columns; column < columns + num_columns; column++) {
          if (collector->diagonal_only && row->entry != column->entry) continue;
          entries->rows[entries->count] = (PetscInt)row->entry;
          entries->columns[entries->count] = (PetscInt)column->entry;
          entries->values[entries->count++] = row->coefficient * column->coefficient * *values;
        }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeColumn(Collector *collector, Port *trial, int column) {
  Term term = collector->term;
  const CellEntry entry = {trial, column / trial->shape.form.nodes, column % trial->shape.form.nodes};
  const double one = 1;
  SplitVector vectors[PORT_COUNT];
  double *unit, *values;

  PetscFunctionBeginUser;
  GetPassiveVectors(term, vectors);
  PetscCall(PortGetCellVector(trial, &unit));
  PetscCall(CurlewCopy(term->backend, unit + column, &one, sizeof one));
  PetscCall(TermRun(term, CELL_MATRIX, 0, term->cells, vectors, NULL));
  PetscCall(CurlewZero(term->backend, unit + column, sizeof one));
  for (const Port *test = term->ports; test < term->ports + term->num_ports; test++) {
    if (!test->shape.active || !test->shape.output) continue;
    PetscCall(PetscMalloc1(CellVectorSize(test->restriction), &values));
    PetscCall(CurlewCopy(term->backend, values, test->cell_vector, CellVectorSize(test->restriction) * sizeof *values));
    PetscCall(CollectColumn(collector, entry, test, values));
    PetscCall(PetscFree(values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TermListEntries(Term term, PetscBool diagonal_only, Entries *entries) {
  Collector collector = {term, diagonal_only, entries->count, entries};

  PetscFunctionBeginUser;
  for (Port *trial = term->ports; term->cells && trial < term->ports + term->num_ports; trial++)
    for (int column = 0; trial->shape.active && !trial->shape.output && column < EntriesACell(trial); column++)
      PetscCall(ProbeColumn(&collector, trial, column));
  for (int p = 0; p < term->num_ports; p++) PetscCall(CurlewFree(term->backend, &term->ports[p].cell_vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EntriesDestroy(Entries *entries) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(entries->rows));
  PetscCall(PetscFree(entries->columns));
  PetscCall(PetscFree(entries->values));
  entries->count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
