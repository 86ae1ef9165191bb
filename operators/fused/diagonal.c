// An operator's exact diagonal.
#include "fused/operator.h"

// Of a cell's entries, counted node by node within component by component.
static PetscCount EntryAt(CurlewRestriction restriction, PetscCount cell, int position) {
  const int nodes = restriction->layout.nodes;
  HostTerm terms[MAX_TERMS];

  RestrictionGetRow(restriction, CURLEW_UNORIENTED, cell, position % nodes, terms);
  return terms[0].entry + position / nodes * RestrictionComponentStride(restriction);
}

static PetscBool MetBefore(CurlewRestriction restriction, PetscCount cell, int position) {
  const PetscCount entry = EntryAt(restriction, cell, position);
  while (position-- > 0)
    if (EntryAt(restriction, cell, position) == entry) return PETSC_TRUE;
  return PETSC_FALSE;
}

// Whether some cell meets an unknown twice, as on a periodic mesh one cell wide. Each unknown keeps a mark of its
// latest cell, which others share, so a match is only a reason to look.
static PetscErrorCode FindRepeats(CurlewRestriction restriction, PetscBool *repeats) {
  const CurlewLayout layout = restriction->layout;
  const int32_t *offsets = restriction->arrays[OFFSETS].host;
  uint16_t *marks;

  PetscFunctionBeginUser;
  *repeats = PETSC_FALSE;
  PetscCall(PetscCalloc1(layout.vector_size, &marks));
  for (PetscCount cell = 0; cell < layout.cells && !*repeats; cell++) {
    const uint16_t mark = (uint16_t)(cell % UINT16_MAX + 1);
    for (int c = 0; c < layout.components; c++)
      for (int node = 0; node < layout.nodes; node++) {
        const int position = c * layout.nodes + node;
        uint16_t *seen = &marks[offsets ? offsets[cell * layout.nodes + node] + c * layout.component_stride
                                        : EntryAt(restriction, cell, position)];
        if (*seen == mark) *repeats |= MetBefore(restriction, cell, position);
        *seen = mark;
      }
  }
  PetscCall(PetscFree(marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The kernels cover the usual case: one space, tested against itself.
static PetscBool SuitsDiagonalKernel(FusedTerm term) {
  const Operand *trial = TermGetActiveOperand(term, PETSC_FALSE), *test = TermGetActiveOperand(term, PETSC_TRUE);

  return trial && test && test->basis && trial->basis == test->basis && trial->restriction == test->restriction &&
         !test->shape.form.has_gaps && !(IsTensor(term) && test->restriction->arrays[TRIDIAGONAL].host);
}

static PetscErrorCode HasDiagonalKernel(FusedTerm term, PetscBool *has) {
  PetscBool repeats = PETSC_TRUE;

  PetscFunctionBeginUser;
  if (SuitsDiagonalKernel(term)) PetscCall(FindRepeats(TermGetActiveOperand(term, PETSC_TRUE)->restriction, &repeats));
  *has = !repeats;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TermRequestDiagonal(FusedTerm term) {
  const PetscBool direct =
      SuitsDiagonalKernel(term) && !IsConstrained(TermGetActiveOperand(term, PETSC_TRUE)->restriction);
  return TermRequest(term, direct ? CELL_DIAGONAL : CELL_MATRIX);
}

// A constrained cell's functions are no products over the axes, so each takes an application, which gives one entry.
static PetscErrorCode ProbeDiagonals(FusedTerm term, Operand *test) {
  CurlewBackend backend = term->backend;
  Operand *trial = TermGetActiveOperand(term, PETSC_FALSE);
  const int columns = test->shape.form.components * test->shape.form.nodes;
  const PetscCount cells = term->cells, size = cells * columns;
  CurlewRestriction one_a_cell, by_column;
  double *table;  // [column][cell]

  PetscFunctionBeginUser;
  PetscCall(CurlewRestrictionCreateStrided(backend, (CurlewLayout){term->cells, 1, 1, 0, size},
                                           &(CurlewStrides){columns, 0, 1}, &one_a_cell));
  PetscCall(CurlewRestrictionCreateStrided(backend, (CurlewLayout){term->cells, columns, 1, 0, size},
                                           &(CurlewStrides){1, 0, cells}, &by_column));
  PetscCall(CurlewAllocate(backend, size * sizeof *table, &table));
  for (int column = 0; column < columns; column++) {
    PetscCall(TermProbeColumn(term, trial, column));
    PetscCall(CurlewRestrictionApply(one_a_cell, CURLEW_SIGNED, test->cell_vector + column, table + column * cells));
  }
  PetscCall(CurlewRestrictionApply(by_column, CURLEW_SIGNED, table, test->cell_vector));
  PetscCall(CurlewFree(backend, &table));
  PetscCall(CurlewFree(backend, &trial->cell_vector));
  PetscCall(CurlewRestrictionDestroy(&one_a_cell));
  PetscCall(CurlewRestrictionDestroy(&by_column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddFromKernel(FusedTerm term, double diagonal[]) {
  Operand *test = TermGetActiveOperand(term, PETSC_TRUE);

  PetscFunctionBeginUser;
  // Freed first so that the kernel gets a zeroed one, and afterwards since it is larger than the vectors.
  PetscCall(CurlewFree(term->backend, &test->cell_vector));
  PetscCall(IsConstrained(test->restriction) ? ProbeDiagonals(term, test)
                                             : TermRun(term, CELL_DIAGONAL, 0, term->cells, NULL, NULL));
  PetscCall(CurlewRestrictionApplyTranspose(test->restriction, CURLEW_UNORIENTED, test->cell_vector, diagonal));
  PetscCall(CurlewFree(term->backend, &test->cell_vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddFromEntries(FusedTerm term, PetscCount size, double diagonal[]) {
  Csr matrix;

  PetscFunctionBeginUser;
  PetscCall(TermsAssemble(term->backend, 1, &term, size, &matrix));
  PetscCall(CsrAddDiagonalTo(term->backend, matrix, diagonal));
  PetscCall(CsrDestroy(term->backend, &matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewOperatorGetDiagonal(CurlewOperator op, double diagonal[]) {
  PetscFunctionBeginUser;
  PetscCheck(op->x_size == op->y_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "Only a square operator has a diagonal");
  PetscCall(CurlewZero(op->backend, diagonal, op->y_size * sizeof *diagonal));
  for (int t = 0; t < op->num_terms; t++) {
    PetscBool has_kernel = PETSC_FALSE;
    if (!op->terms[t]->cells) continue;
    PetscCall(HasDiagonalKernel(op->terms[t], &has_kernel));
    PetscCall(has_kernel ? AddFromKernel(op->terms[t], diagonal) : AddFromEntries(op->terms[t], op->y_size, diagonal));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
