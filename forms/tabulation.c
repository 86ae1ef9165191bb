#include "forms/tabulation.h"

#include <petscblaslapack.h>

#include "runtime/threads.h"

static size_t RoomSize(const Tabulation *t) {
  return t->most_columns * (t->size + t->rows + 2 * t->points);
}

PetscErrorCode TabulationCreate(CurlewElement element, int points, size_t most_columns, Tabulation *made) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  const int rows = (info->value_size + info->derivative_size) * points;

  PetscFunctionBeginUser;
  *made = (Tabulation){element, info->size, points, rows, .most_columns = most_columns};
  PetscCall(PetscMalloc1(HostThreads() * RoomSize(made), &made->rooms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TabulationDestroy(Tabulation *t) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(t->rooms));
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
static void Multiply(Table table, PetscBLASInt length, double scale, const double from[], double kept, double to[]) {
  BLASgemm_("N", "N", &length, &table.rows, &table.size, &scale, from, &length, table.entries, &table.size, &kept, to,
            &length);
}

// Adds to one block of rows `sign` times the functions that point along `axis`, differentiated along `slope` if that
// is an axis.
static void AddOnGrid(const Tabulation *t, const TabulationRoom *room, int axis, int slope, double sign, int block) {
  const CurlewElementInfo *info = CurlewElementGetInfo(t->element);
  size_t lines = t->size / info->value_size, length = room->columns;
  const double *from = &room->at_nodes[axis * lines * room->columns];

  for (int d = 0; d < info->dim; d++) {
    const bool open = CurlewFamilyGetInfo(info->family)->map == CURLEW_COVARIANT && d == axis,
               last = d == info->dim - 1;
    const Table table = {open ? t->open : d == slope ? t->slopes : t->closed, t->line, info->degree + !open};
    double *to = last ? &room->at_points[(size_t)block * t->points * room->columns] : room->scratch[d];
    lines /= table.size;
    for (size_t i = 0; i < lines; i++) {
      Multiply(table, (PetscBLASInt)length, last ? sign : 1, &from[i * table.size * length], last,
               &to[i * table.rows * length]);
    }
    length *= t->line;
    from = to;
  }
}

static void ApplyOnGrid(const Tabulation *t, const TabulationRoom *room) {
  const CurlewElementInfo *info = CurlewElementGetInfo(t->element);

  memset(room->at_points, 0, t->rows * room->columns * sizeof(double));
  for (int axis = 0; axis < info->value_size; axis++) {
    AddOnGrid(t, room, axis, -1, 1, axis);
    for (int d = 0; d < info->dim; d++) {
      const int curl_block = info->dim == 3 ? 6 - axis - d : 2;
      if (CurlewFamilyGetInfo(info->family)->map == CURLEW_IDENTITY) {
        AddOnGrid(t, room, axis, d, 1, 1 + d);
      } else if (d != axis) {
        AddOnGrid(t, room, axis, d, (d + 1) % 3 == axis ? 1 : -1, curl_block);
      }
    }
  }
}

TabulationRoom TabulationGetRoom(const Tabulation *t, int thread, size_t columns) {
  double *at_nodes = &t->rooms[thread * RoomSize(t)], *at_points = at_nodes + t->size * columns;
  double *scratch = at_points + t->rows * columns;

  return (TabulationRoom){columns, at_nodes, at_points, {scratch, scratch + t->points * columns}};
}

void TabulationApply(const Tabulation *t, const TabulationRoom *room) {
  if (t->line)
    ApplyOnGrid(t, room);
  else
    Multiply((Table){t->table, t->rows, t->size}, (PetscBLASInt)room->columns, 1, room->at_nodes, 0, room->at_points);
}
