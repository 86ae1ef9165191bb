#include "solvers/multigrid/coarse/grid_maps.h"

static PetscInt LinePosition(const Grid *grid, int axis, PetscInt line) {
  return line == GridCountCells(grid, axis) ? grid->cubes[axis] : line * grid->strides[axis];
}

// An edge on the lattice, or a vertex as one of no length.
typedef struct {
  PetscInt ends[2][3];
  int component;
} Segment;

typedef struct {
  Numbering from, to;
  const Skeleton *skeleton;
} Map;

static Segment FindSegment(const Map *map, PetscInt index) {
  const Grid *grid = map->to.grid;
  Segment segment = {.component = 0};

  if (map->skeleton) {
    PetscInt64 ids[2];
    SkeletonGetEnds(map->skeleton, index, ids);
    segment.component = (int)(index % grid->components);
    for (int i = 0; i < 2; i++)
      for (int d = 0; d < grid->dim; ids[i] /= grid->cubes[d++] + 1) {
        segment.ends[i][d] = (PetscInt)(ids[i] % (grid->cubes[d] + 1));
      }
  } else {
    const Unknown unknown = GridUnknownOf(&map->to, index);
    segment.component = unknown.component;
    for (int i = 0; i < 2; i++)
      for (int d = 0; d < grid->dim; d++) {
        segment.ends[i][d] = LinePosition(grid, d, unknown.lines[d] + (i && d == unknown.kind));
      }
  }
  return segment;
}

// A segment along one axis: the cell that holds it, its extent in that, and the two linear functions of the cell at its
// start, middle and end.
typedef struct {
  PetscInt cell;
  double extent, functions[2][3];
} LineSpan;

static LineSpan FindSpan(const Grid *grid, const Segment *segment, int axis) {
  const PetscInt start = segment->ends[0][axis], end = segment->ends[1][axis];
  LineSpan span = {.functions = {{1, 1, 1}}};

  if (axis >= grid->dim) return span;
  span.cell = PetscMin(PetscMin(start, end) / grid->strides[axis], GridCountCells(grid, axis) - 1);
  const PetscInt low = LinePosition(grid, axis, span.cell), width = LinePosition(grid, axis, span.cell + 1) - low;
  const double from = (double)(start - low) / (double)width, to = (double)(end - low) / (double)width;
  return (LineSpan){span.cell, to - from, {{1 - from, 1 - (from + to) / 2, 1 - to}, {from, (from + to) / 2, to}}};
}

// An entry is the mean of a corner's function along the segment, for which Simpson's rule is exact. An edge's function
// is constant along its own axis.
static void WriteProlongation(const void *context, PetscInt index, Row *row) {
  static const double constant[2][3] = {{1, 1, 1}};
  const Map *map = context;
  const Segment segment = FindSegment(map, index);
  LineSpan spans[3];

  for (int d = 0; d < 3; d++) spans[d] = FindSpan(map->from.grid, &segment, d);
  for (int kind = 0; kind <= VERTICES; kind++) {
    const double extent = kind == VERTICES ? 1 : spans[kind].extent;
    if (!map->from.whole.bricks[kind].size || extent == 0) continue;
    for (int corner = 0; corner < 8; corner++) {
      const int sides[3] = {corner & 1, corner >> 1 & 1, corner >> 2};
      const double *f[3];
      for (int d = 0; d < 3; d++) f[d] = d == kind ? constant[sides[d]] : spans[d].functions[sides[d]];
      const double sum = f[0][0] * f[1][0] * f[2][0] + 4 * f[0][1] * f[1][1] * f[2][1] + f[0][2] * f[1][2] * f[2][2];
      if (sum == 0) continue;
      const Unknown unknown = {
          kind, segment.component, {spans[0].cell + sides[0], spans[1].cell + sides[1], spans[2].cell + sides[2]}};
      RowAdd(row, GridNumberOf(&map->from, &unknown), extent * sum / 6);
    }
  }
}

PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Sparse *prolongation) {
  Map map = {.skeleton = skeleton};

  PetscFunctionBeginUser;
  PetscCall(GridNumber(coarse, family, &map.from));
  PetscCall(GridNumber(fine, family, &map.to));
  PetscCall(
      CreateMatrixFromRows(GridShape(fine, skeleton ? skeleton->space->owned : map.to.own.rows, map.from.own.rows),
                           WriteProlongation, &map, prolongation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteGradient(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  const Unknown edge = GridUnknownOf(&map->to, index);
  Unknown vertex = edge;

  vertex.kind = VERTICES;
  for (int i = 0; i < 2; i++, vertex.lines[edge.kind]++) RowAdd(row, GridNumberOf(&map->from, &vertex), i - 0.5);
}

PetscErrorCode GridCreateGradient(const Grid *grid, Sparse *gradient) {
  Map map = {.skeleton = NULL};

  PetscFunctionBeginUser;
  PetscCall(GridNumber(grid, CURLEW_H1, &map.from));
  PetscCall(GridNumber(grid, CURLEW_HCURL, &map.to));
  PetscCall(CreateMatrixFromRows(GridShape(grid, map.to.own.rows, map.from.own.rows), WriteGradient, &map, gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}
