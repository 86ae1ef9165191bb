#include "forms/tabulation.h"

#include <petscblaslapack.h>

PetscErrorCode TabulationCreate(CurlewElement element, int points, size_t most_columns, Tabulation *made) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  const int rows = (info->value_size + info->derivative_size) * points;

  PetscFunctionBeginUser;
  *made = (Tabulation){.element = element, .size = info->size, .points = points, .rows = rows};
  PetscCall(PetscMalloc4(most_columns * info->size, &made->at_nodes, most_columns * rows, &made->at_points,
                         most_columns * points, &made->scratch[0], most_columns * points, &made->scratch[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TabulationDestroy(Tabulation *t) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree4(t->at_nodes, t->at_points, t->scratch[0], t->scratch[1]));
  PetscCall(PetscFree(t->table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TabulationSetPoints(Tabulation *t, const double reference[]) {
  const size_t values = (size_t)CurlewElementGetInfo(t->element)->value_size * t->points * t->size;

  PetscFunctionBeginUser;
  if (!t->table) PetscCall(PetscMalloc1((size_t)t->rows * t->size, &t->table));
  PetscCall(CurlewElementTabulate(t->element, t->points, reference, t->table, t->table + values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TabulateLine(CurlewRule rule, int size, int line, double values[], double slopes[]) {
  double points[MAX_GRID_LINE];
  CurlewQuadrature nodes;

  PetscFunctionBeginUser;
  for (int i = 0; i < line; i++) points[i] = 2.0 * i / (line - 1) - 1;
  PetscCall(CurlewQuadratureCreate(CURLEW_SEGMENT, rule, size, &nodes));
  PetscCall(CurlewLagrangeTabulate(size, nodes.points, line, points, values, slopes));
  PetscCall(CurlewQuadratureDestroy(&nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TabulationSetGrid(Tabulation *t, int line) {
  const int degree = CurlewElementGetInfo(t->element)->degree;

  PetscFunctionBeginUser;
  t->line = line;
  PetscCall(TabulateLine(CURLEW_LOBATTO, degree + 1, line, t->closed, t->slopes));
  PetscCall(TabulateLine(CURLEW_GAUSS, degree, line, t->open, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A matrix of [rows][size].
typedef struct {
  const double *entries;
  PetscBLASInt rows, size;
} Table;

// to[row][length] = scale * table from[size][length] + kept * to
static PetscErrorCode Multiply(Table table, PetscBLASInt length, double scale, const double from[], double kept,
                               double to[]) {
  PetscFunctionBeginUser;
  PetscCallBLAS("BLASgemm", BLASgemm_("N", "N", &length, &table.rows, &table.size, &scale, from, &length, table.entries,
                                      &table.size, &kept, to, &length));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Adds to one block of rows `sign` times the functions that point along `axis`, differentiated along `slope` if that
// is an axis.
static PetscErrorCode AddOnGrid(const Tabulation *t, int columns, int axis, int slope, double sign, int block) {
  const CurlewElementInfo *info = CurlewElementGetInfo(t->element);
  size_t lines = t->size / info->value_size, length = columns;
  const double *from = &t->at_nodes[axis * lines * columns];

  PetscFunctionBeginUser;
  for (int d = 0; d < info->dim; d++) {
    const bool open = CurlewFamilyGetInfo(info->family)->map == CURLEW_COVARIANT && d == axis,
               last = d == info->dim - 1;
    const Table table = {open ? t->open : d == slope ? t->slopes : t->closed, t->line, info->degree + !open};
    double *to = last ? &t->at_points[(size_t)block * t->points * columns] : t->scratch[d];
    lines /= table.size;
    for (size_t i = 0; i < lines; i++) {
      PetscCall(Multiply(table, (PetscBLASInt)length, last ? sign : 1, &from[i * table.size * length], last,
                         &to[i * table.rows * length]));
    }
    length *= t->line;
    from = to;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyOnGrid(const Tabulation *t, int columns) {
  const CurlewElementInfo *info = CurlewElementGetInfo(t->element);

  PetscFunctionBeginUser;
  PetscCall(PetscArrayzero(t->at_points, (size_t)t->rows * columns));
  for (int axis = 0; axis < info->value_size; axis++) {
    PetscCall(AddOnGrid(t, columns, axis, -1, 1, axis));
    for (int d = 0; d < info->dim; d++) {
      const int curl_block = info->dim == 3 ? 6 - axis - d : 2;
      if (CurlewFamilyGetInfo(info->family)->map == CURLEW_IDENTITY) {
        PetscCall(AddOnGrid(t, columns, axis, d, 1, 1 + d));
      } else if (d != axis) {
        PetscCall(AddOnGrid(t, columns, axis, d, (d + 1) % 3 == axis ? 1 : -1, curl_block));
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TabulationApply(const Tabulation *t, int columns) {
  if (t->line) return ApplyOnGrid(t, columns);
  return Multiply((Table){t->table, t->rows, t->size}, columns, 1, t->at_nodes, 0, t->at_points);
}
