#include "miniapp/multigrid/coarse/grid.h"

#include <math.h>

#include "miniapp/multigrid/coarse/rows.h"

// A kind of unknown: edges along the axis 0, 1 or 2, or vertices.
enum { VERTICES = 3 };

static PetscInt CountCells(const Grid *grid, int axis) {
  return grid->cubes[axis] / grid->strides[axis];
}

static PetscInt LinePosition(const Grid *grid, int axis, PetscInt line) {
  return line == CountCells(grid, axis) ? grid->cubes[axis] : line * grid->strides[axis];
}

bool GridCoarsen(Grid *grid) {
  const PetscInt fewest = 4;
  PetscInt most = 0;

  for (int d = 0; d < grid->dim; d++) most = PetscMax(most, CountCells(grid, d));
  for (int d = 0; d < grid->dim; d++) {
    const PetscInt cells = CountCells(grid, d);
    if (cells >= fewest && 3 * cells >= 2 * most) grid->strides[d] *= 2;
  }
  return most >= fewest;
}

// The free unknowns of one kind.
typedef struct {
  PetscInt first[3], counts[3], start, size;
} Brick;

typedef struct {
  const Grid *grid;
  CurlewFamily family;
  Brick bricks[VERTICES + 1];
  PetscInt first_row, rows;  // this rank's
} Numbering;

static PetscErrorCode Number(const Grid *grid, CurlewFamily family, Numbering *numbering) {
  PetscInt size = 0, end;

  PetscFunctionBeginUser;
  *numbering = (Numbering){.grid = grid, .family = family, .rows = PETSC_DECIDE};
  for (int kind = 0; kind <= VERTICES; kind++) {
    Brick *brick = &numbering->bricks[kind];
    if (family == CURLEW_H1 ? kind != VERTICES : kind >= grid->dim) continue;
    *brick = (Brick){.counts = {1, 1, 1}, .start = size, .size = grid->components};
    for (int d = 0; d < grid->dim; d++) {
      brick->first[d] = d != kind && grid->fixed[d][0];
      brick->counts[d] = CountCells(grid, d) + (d == kind ? 0 : 1 - grid->fixed[d][0] - grid->fixed[d][1]);
      brick->size *= brick->counts[d];
    }
    size += brick->size;
  }
  PetscCall(PetscSplitOwnership(grid->comm, &numbering->rows, &size));
  PetscCallMPI(MPI_Scan(&numbering->rows, &end, 1, MPIU_INT, MPI_SUM, grid->comm));
  numbering->first_row = end - numbering->rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An unknown by the lines through its vertex, or through its edge's start.
typedef struct {
  int kind, component;
  PetscInt lines[3];
} Unknown;

// Gives -1 for one that is fixed.
static PetscInt NumberOf(const Numbering *numbering, const Unknown *unknown) {
  const Brick *brick = &numbering->bricks[unknown->kind];
  PetscInt number = 0;

  for (int d = 2; d >= 0; d--) {
    const PetscInt index = unknown->lines[d] - brick->first[d];
    if (index < 0 || index >= brick->counts[d]) return -1;
    number = number * brick->counts[d] + index;
  }
  return brick->start + number * numbering->grid->components + unknown->component;
}

static Unknown UnknownOf(const Numbering *numbering, PetscInt index) {
  PetscInt number = numbering->first_row + index;
  Unknown unknown = {.kind = 0};

  while (number >= numbering->bricks[unknown.kind].size) number -= numbering->bricks[unknown.kind++].size;
  const Brick *brick = &numbering->bricks[unknown.kind];
  unknown.component = (int)(number % numbering->grid->components);
  number /= numbering->grid->components;
  for (int d = 0; d < 3; number /= brick->counts[d++]) unknown.lines[d] = brick->first[d] + number % brick->counts[d];
  return unknown;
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
    const Unknown unknown = UnknownOf(&map->to, index);
    segment.component = unknown.component;
    for (int i = 0; i < 2; i++)
      for (int d = 0; d < grid->dim; d++) {
        segment.ends[i][d] = LinePosition(grid, d, unknown.lines[d] + (i && d == unknown.kind));
      }
  }
  return segment;
}

// The mean along a segment, from `ends` in the unit cell, of the function at a corner; an edge's is constant along its
// own axis. Simpson's rule is exact.
static double MeanOfFunction(int dim, int kind, int corner, double ends[2][3]) {
  double mean = 0;

  for (int q = 0; q < 3; q++) {
    double value = q == 1 ? 4 : 1;
    for (int d = 0; d < dim; d++) {
      const double t = ((2 - q) * ends[0][d] + q * ends[1][d]) / 2;
      if (d != kind) value *= corner >> d & 1 ? t : 1 - t;
    }
    mean += value;
  }
  return mean / 6;
}

static void WriteProlongation(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  const Grid *grid = map->from.grid;
  const Segment segment = FindSegment(map, index);
  PetscInt cell[3] = {0};
  double ends[2][3] = {{0}};

  for (int d = 0; d < grid->dim; d++) {
    cell[d] = PetscMin(PetscMin(segment.ends[0][d], segment.ends[1][d]) / grid->strides[d], CountCells(grid, d) - 1);
    const PetscInt low = LinePosition(grid, d, cell[d]), high = LinePosition(grid, d, cell[d] + 1);
    for (int i = 0; i < 2; i++) ends[i][d] = (double)(segment.ends[i][d] - low) / (double)(high - low);
  }
  for (int kind = 0; kind <= VERTICES; kind++) {
    const double extent = kind == VERTICES ? 1 : ends[1][kind] - ends[0][kind];
    if (!map->from.bricks[kind].size || extent == 0) continue;
    for (int corner = 0; corner < 1 << grid->dim; corner++) {
      if (corner >> kind & 1) continue;
      const Unknown unknown = {
          kind, segment.component, {cell[0] + (corner & 1), cell[1] + (corner >> 1 & 1), cell[2] + (corner >> 2)}};
      const double mean = MeanOfFunction(grid->dim, kind, corner, ends);
      if (mean != 0) RowAdd(row, NumberOf(&map->from, &unknown), extent * mean);
    }
  }
}

PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Mat like, Mat *prolongation) {
  Map map = {.skeleton = skeleton};

  PetscFunctionBeginUser;
  PetscCall(Number(coarse, family, &map.from));
  PetscCall(Number(fine, family, &map.to));
  PetscCall(MatCreateFromRows(like, skeleton ? skeleton->space->owned : map.to.rows, map.from.rows, WriteProlongation,
                              &map, prolongation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteGradient(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  const Unknown edge = UnknownOf(&map->to, index);
  Unknown vertex = edge;

  vertex.kind = VERTICES;
  for (int i = 0; i < 2; i++, vertex.lines[edge.kind]++) RowAdd(row, NumberOf(&map->from, &vertex), i - 0.5);
}

PetscErrorCode GridCreateGradient(const Grid *grid, Mat like, Mat *gradient) {
  Map map = {.skeleton = NULL};

  PetscFunctionBeginUser;
  PetscCall(Number(grid, CURLEW_H1, &map.from));
  PetscCall(Number(grid, CURLEW_HCURL, &map.to));
  PetscCall(MatCreateFromRows(like, map.to.rows, map.from.rows, WriteGradient, &map, gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}
