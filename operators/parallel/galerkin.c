// P^T A P on the host, a row at a time and in one pass. MatPtAP takes twice as long.
#include <curlew/matrix.h>

#include "objects/entries.h"
#include "parallel/host_rows.h"

// The rows of P for this rank's columns of A, owned and then ghost, on only the columns that they use.
typedef struct {
  Mat *gathered;
  HostRows whole;  // on the whole matrix's columns
  PetscInt *columns, num_used, *used;
} Prolongation;

static PetscErrorCode GatherRows(Mat p, const HostRows *a, Mat **gathered) {
  PetscInt first, end, all_columns, *numbers;
  IS rows, columns;

  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(p, &first, &end));
  PetscCall(MatGetSize(p, NULL, &all_columns));
  const PetscInt owned = end - first;
  PetscCall(PetscMalloc1(owned + a->ghosts, &numbers));
  for (PetscInt i = 0; i < owned + a->ghosts; i++) numbers[i] = i < owned ? first + i : a->ghost_numbers[i - owned];
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, owned + a->ghosts, numbers, PETSC_OWN_POINTER, &rows));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, all_columns, 0, 1, &columns));
  PetscCall(MatCreateSubMatrices(p, 1, &rows, &columns, MAT_INITIAL_MATRIX, gathered));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The rank's own columns come first.
static PetscErrorCode RenumberColumns(PetscInt first, PetscInt end, Prolongation *p) {
  const HostPart *part = p->whole.parts;
  const PetscInt entries = part->starts[part->rows], owned = end - first;
  PetscInt others = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(entries, &p->columns, owned + entries, &p->used));
  for (PetscInt i = 0; i < owned; i++) p->used[i] = first + i;
  for (PetscInt k = 0; k < entries; k++)
    if (part->columns[k] < first || part->columns[k] >= end) p->used[owned + others++] = part->columns[k];
  PetscCall(PetscSortRemoveDupsInt(&others, p->used + owned));
  p->num_used = owned + others;
  for (PetscInt k = 0; k < entries; k++) {
    p->columns[k] = part->columns[k] - first;
    if (p->columns[k] >= 0 && p->columns[k] < owned) continue;
    PetscCall(PetscFindInt(part->columns[k], others, p->used + owned, &p->columns[k]));
    p->columns[k] += owned;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The transpose of the first rows of P.
typedef struct {
  PetscInt *starts, *columns;
  double *values;
} Transpose;

static PetscErrorCode CreateTranspose(const Prolongation *p, PetscInt rows, Transpose *t) {
  const HostPart *part = p->whole.parts;
  const PetscInt entries = part->starts[rows];

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc3(p->num_used + 2, &t->starts, entries, &t->columns, entries, &t->values));
  for (PetscInt k = 0; k < entries; k++) t->starts[p->columns[k] + 2]++;
  for (PetscInt i = 0; i < p->num_used; i++) t->starts[i + 2] += t->starts[i + 1];
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt k = part->starts[row]; k < part->starts[row + 1]; k++) {
      const PetscInt at = t->starts[p->columns[k] + 1]++;
      t->columns[at] = row;
      t->values[at] = part->values[k];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void AddRow(const HostPart *part, const PetscInt columns[], PetscInt row, PetscInt shift, double factor,
                          RowSum *sum) {
  const double *values = part->values;
  RowSum own = *sum;  // keeps the count in a register

  for (PetscInt k = part->starts[row], end = part->starts[row + 1]; k < end; k++)
    RowSumAdd(&own, columns[k] + shift, factor * values[k]);
  sum->count = own.count;
}

static PetscErrorCode ListProduct(const HostRows *a, const Prolongation *p, Entries *entries) {
  const HostPart *owned = &a->parts[OWNED_COLUMNS], *ghosts = &a->parts[GHOST_COLUMNS];
  RowSum fine, coarse;
  Transpose t;

  PetscFunctionBeginUser;
  PetscCall(CreateTranspose(p, owned->rows, &t));
  PetscCall(RowSumCreate(owned->rows + a->ghosts, &fine));
  PetscCall(RowSumCreate(p->num_used, &coarse));
  for (PetscInt row = 0; row < p->num_used; row++) {
    for (PetscInt k = t.starts[row]; k < t.starts[row + 1]; k++) {
      AddRow(owned, owned->columns, t.columns[k], 0, t.values[k], &fine);
      if (a->ghosts) AddRow(ghosts, ghosts->columns, t.columns[k], owned->rows, t.values[k], &fine);
    }
    for (PetscInt k = 0; k < fine.count; k++)
      AddRow(p->whole.parts, p->columns, fine.columns[k], 0, RowSumTake(&fine, fine.columns[k]), &coarse);
    fine.count = 0;
    if (coarse.count) PetscCall(RowSumList(&coarse, row, entries));
  }
  PetscCall(RowSumDestroy(&fine));
  PetscCall(RowSumDestroy(&coarse));
  PetscCall(PetscFree3(t.starts, t.columns, t.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateGalerkin(Mat matrix, Mat prolongation, Mat *product) {
  PetscInt first, end;
  Prolongation p;
  HostRows a;

  PetscFunctionBeginUser;
  PetscCall(HostRowsGet(matrix, &a));
  PetscCall(GatherRows(prolongation, &a, &p.gathered));
  PetscCall(HostRowsGet(p.gathered[0], &p.whole));
  PetscCall(MatGetOwnershipRangeColumn(prolongation, &first, &end));
  PetscCall(RenumberColumns(first, end, &p));
  Entries entries = {.numbers = p.used};
  PetscCall(ListProduct(&a, &p, &entries));
  PetscCall(PetscFree2(p.columns, p.used));
  PetscCall(HostRowsRestore(&p.whole));
  PetscCall(MatDestroySubMatrices(1, &p.gathered));
  PetscCall(HostRowsRestore(&a));
  PetscCall(EntriesMoveToMatrix(&entries, PetscObjectComm((PetscObject)matrix), end - first, MATAIJ, product));
  PetscFunctionReturn(PETSC_SUCCESS);
}
