// The reference cells, and the frames of their entities.
#include "internal.h"

// clang-format off
#define VERTEX(a) {CURLEW_POINT, {a}}
#define EDGE(a, b) {CURLEW_SEGMENT, {a, b}}
#define TRIANGLE(a, b, c) {CURLEW_TRIANGLE, {a, b, c}}
#define QUAD(a, b, c, d) {CURLEW_QUAD, {a, b, c, d}}

// Each entity lists its vertices in rising order, so on a tensor cell its axes point along the cell's own.
static const CurlewReferenceCell cells[CURLEW_NUM_SHAPES] = {
  [CURLEW_POINT] = {.name = "point", .dim = 0, .vertices = 1, .tensor = PETSC_TRUE},
  [CURLEW_SEGMENT] = {
    .name = "segment", .dim = 1, .vertices = 2, .tensor = PETSC_TRUE, .first = {0, 2, 2, 2},
    .entities = {VERTEX(0), VERTEX(1)},
    .coordinates = {{-1}, {1}}},
  [CURLEW_TRIANGLE] = {
    .name = "tri", .dim = 2, .vertices = 3, .tensor = PETSC_FALSE, .first = {0, 3, 6, 6},
    .entities = {VERTEX(0), VERTEX(1), VERTEX(2), EDGE(0, 1), EDGE(0, 2), EDGE(1, 2)},
    .coordinates = {{-1, -1}, {1, -1}, {-1, 1}}},
  [CURLEW_QUAD] = {
    .name = "quad", .dim = 2, .vertices = 4, .tensor = PETSC_TRUE, .first = {0, 4, 8, 8},
    .entities = {VERTEX(0), VERTEX(1), VERTEX(2), VERTEX(3), EDGE(0, 1), EDGE(2, 3), EDGE(0, 2), EDGE(1, 3)},
    .coordinates = {{-1, -1}, {1, -1}, {-1, 1}, {1, 1}}},
  [CURLEW_TET] = {
    .name = "tet", .dim = 3, .vertices = 4, .tensor = PETSC_FALSE, .first = {0, 4, 10, 14},
    .entities = {VERTEX(0), VERTEX(1), VERTEX(2), VERTEX(3),
                 EDGE(0, 1), EDGE(0, 2), EDGE(0, 3), EDGE(1, 2), EDGE(1, 3), EDGE(2, 3),
                 TRIANGLE(0, 1, 2), TRIANGLE(0, 1, 3), TRIANGLE(0, 2, 3), TRIANGLE(1, 2, 3)},
    .coordinates = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}},
  [CURLEW_HEX] = {
    .name = "hex", .dim = 3, .vertices = 8, .tensor = PETSC_TRUE, .first = {0, 8, 20, 26},
    .entities = {VERTEX(0), VERTEX(1), VERTEX(2), VERTEX(3), VERTEX(4), VERTEX(5), VERTEX(6), VERTEX(7),
                 EDGE(0, 1), EDGE(2, 3), EDGE(4, 5), EDGE(6, 7),
                 EDGE(0, 2), EDGE(1, 3), EDGE(4, 6), EDGE(5, 7),
                 EDGE(0, 4), EDGE(1, 5), EDGE(2, 6), EDGE(3, 7),
                 QUAD(0, 2, 4, 6), QUAD(1, 3, 5, 7), QUAD(0, 1, 4, 5), QUAD(2, 3, 6, 7),
                 QUAD(0, 1, 2, 3), QUAD(4, 5, 6, 7)},
    .coordinates = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                    {-1, -1, 1}, {1, -1, 1}, {-1, 1, 1}, {1, 1, 1}}},
  [CURLEW_PRISM] = {
    .name = "prism", .dim = 3, .vertices = 6, .tensor = PETSC_FALSE, .first = {0, 6, 15, 20},
    .entities = {VERTEX(0), VERTEX(1), VERTEX(2), VERTEX(3), VERTEX(4), VERTEX(5),
                 EDGE(0, 1), EDGE(0, 2), EDGE(1, 2), EDGE(3, 4), EDGE(3, 5), EDGE(4, 5),
                 EDGE(0, 3), EDGE(1, 4), EDGE(2, 5),
                 TRIANGLE(0, 1, 2), TRIANGLE(3, 4, 5), QUAD(0, 1, 3, 4), QUAD(0, 2, 3, 5), QUAD(1, 2, 4, 5)},
    .coordinates = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {-1, 1, 1}}},
};
// clang-format on

const CurlewReferenceCell *CurlewShapeGetCell(CurlewShape shape) {
  return &cells[shape];
}

CurlewShape CurlewShapeGetEntityShape(CurlewShape shape, int entity) {
  const CurlewReferenceCell *cell = &cells[shape];
  return entity < cell->first[cell->dim] ? cell->entities[entity].shape : shape;
}

int CurlewShapeCountOrientations(CurlewShape shape) {
  return cells[shape].dim == 2 ? 2 * cells[shape].vertices : cells[shape].vertices;
}

// The vertex of an edge or face at which an axis of the frame ends.
static int AxisEnd(CurlewShape shape, int orientation, int axis) {
  if (shape == CURLEW_SEGMENT) return 1 - orientation;
  return CurlewFaceNeighbor(shape, orientation / 2, axis ^ (orientation % 2));
}

CurlewFrame EntityFrame(const CurlewReferenceCell *cell, const CurlewEntity *side, int orientation) {
  CurlewFrame frame = {.dim = cells[side->shape].dim, .cell_dim = cell->dim};
  const double *origin = cell->coordinates[side->vertices[frame.dim == 2 ? orientation / 2 : orientation]];
  for (int d = 0; d < cell->dim; d++) {
    frame.center[d] = origin[d];
    for (int a = 0; a < frame.dim; a++) {
      const double *end = cell->coordinates[side->vertices[AxisEnd(side->shape, orientation, a)]];
      frame.axes[a][d] = (end[d] - origin[d]) / 2;
      frame.center[d] += frame.axes[a][d];
    }
  }
  return frame;
}

CurlewFrame CurlewShapeGetFrame(CurlewShape shape, int entity, int orientation) {
  const CurlewReferenceCell *cell = &cells[shape];
  if (entity == cell->first[cell->dim])
    return (CurlewFrame){.dim = cell->dim, .cell_dim = cell->dim, .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  return EntityFrame(cell, &cell->entities[entity], orientation);
}

void CurlewFrameMap(const CurlewFrame *frame, int count, const double points[], double images[]) {
  for (int q = 0; q < count; q++)
    for (int d = 0; d < frame->cell_dim; d++) {
      double x = frame->center[d];
      for (int a = 0; a < frame->dim; a++) x += frame->axes[a][d] * points[q * frame->dim + a];
      images[q * frame->cell_dim + d] = x;
    }
}
