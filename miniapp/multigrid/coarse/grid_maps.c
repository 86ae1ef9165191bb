#include "miniapp/multigrid/coarse/grid_maps.h"

#include "miniapp/multigrid/coarse/rows.h"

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
    cell[d] =
        PetscMin(PetscMin(segment.ends[0][d], segment.ends[1][d]) / grid->strides[d], GridCountCells(grid, d) - 1);
    const PetscInt low = LinePosition(grid, d, cell[d]), high = LinePosition(grid, d, cell[d] + 1);
    for (int i = 0; i < 2; i++) ends[i][d] = (double)(segment.ends[i][d] - low) / (double)(high - low);
  }
  for (int kind = 0; kind <= VERTICES; kind++) {
    const double extent = kind == VERTICES ? 1 : ends[1][kind] - ends[0][kind];
    if (!map->from.whole.bricks[kind].size || extent == 0) continue;
    for (int corner = 0; corner < 1 << grid->dim; corner++) {
      if (corner >> kind & 1) continue;
      const Unknown unknown = {
          kind, segment.component, {cell[0] + (corner & 1), cell[1] + (corner >> 1 & 1), cell[2] + (corner >> 2)}};
      const double mean = MeanOfFunction(grid->dim, kind, corner, ends);
      if (mean != 0) RowAdd(row, GridNumberOf(&map->from, &unknown), extent * mean);
    }
  }
}

PetscErrorCode GridCreateProlongation(const Grid *coarse, const Grid *fine, const Skeleton *skeleton,
                                      CurlewFamily family, Mat *prolongation) {
  Map map = {.skeleton = skeleton};

  PetscFunctionBeginUser;
  PetscCall(GridNumber(coarse, family, &map.from));
  PetscCall(GridNumber(fine, family, &map.to));
  PetscCall(MatCreateFromRows(fine->comm, skeleton ? skeleton->space->owned : map.to.own.rows, map.from.own.rows,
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

PetscErrorCode GridCreateGradient(const Grid *grid, Mat *gradient) {
  Map map = {.skeleton = NULL};

  PetscFunctionBeginUser;
  PetscCall(GridNumber(grid, CURLEW_H1, &map.from));
  PetscCall(GridNumber(grid, CURLEW_HCURL, &map.to));
  PetscCall(MatCreateFromRows(grid->comm, map.to.own.rows, map.from.own.rows, WriteGradient, &map, gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}
