#include "solvers/multigrid/coarse/grid.h"

bool GridCoarsen(Grid *grid) {
  const PetscInt fewest = 4;
  PetscInt most = 0;

  for (int d = 0; d < grid->dim; d++) most = PetscMax(most, GridCountCells(grid, d));
  for (int d = 0; d < grid->dim; d++) {
    const PetscInt cells = GridCountCells(grid, d);
    if (cells >= fewest && 3 * cells >= 2 * most) grid->strides[d] *= 2;
  }
  return most >= fewest;
}

static void CountUnknowns(const Numbering *numbering, Part *part) {
  const Grid *grid = numbering->grid;

  part->rows = 0;
  for (int kind = 0; kind <= VERTICES; kind++) {
    Brick *brick = &part->bricks[kind];
    const bool present = CurlewFamilyGetInfo(numbering->family)->entity_dim == 0 ? kind == VERTICES : kind < grid->dim;
    *brick = (Brick){.counts = {1, 1, 1}, .size = present * grid->components};
    for (int d = 0; d < grid->dim; d++) {
      const PetscInt end = GridCountCells(grid, d) + (d != kind && !grid->fixed[d][1]);
      brick->first[d] = PetscMax(part->low[d], d != kind && grid->fixed[d][0]);
      brick->counts[d] = PetscMax(PetscMin(part->high[d], end) - brick->first[d], 0);
      brick->size *= brick->counts[d];
    }
    part->rows += brick->size;
  }
}

// Gives the axis of the cut, or -1 if the part's first rank owns all of it. Fewer rows are not worth their messages.
static int Halve(const Numbering *numbering, const Part *part, Part halves[2]) {
  const PetscInt64 fewest_lines = 200;
  const LatticeCut *cut = part->cut;
  PetscInt64 lines = 1;

  for (int d = 0; d < numbering->grid->dim; d++) lines *= part->high[d] - part->low[d];
  if (part->ranks == 1 || !cut->first_ranks || lines < 2 * fewest_lines) return -1;
  const int axis = cut->axis;
  const PetscInt line = cut->layer / numbering->grid->strides[axis] + 1;
  halves[0] = halves[1] = *part;
  halves[0].ranks = cut->first_ranks;
  halves[0].cut++;
  halves[1].ranks -= cut->first_ranks;
  halves[1].first_rank += cut->first_ranks;
  halves[1].cut += cut->first_ranks;
  halves[0].high[axis] = halves[1].low[axis] = PetscClipInterval(line, part->low[axis], part->high[axis]);
  for (int i = 0; i < 2; i++) CountUnknowns(numbering, &halves[i]);
  halves[1].first_row += halves[0].rows;
  return axis;
}

PetscErrorCode GridNumber(const Grid *grid, CurlewFamily family, Numbering *numbering) {
  Part *own = &numbering->own, halves[2];
  int rank;

  PetscFunctionBeginUser;
  *numbering = (Numbering){.grid = grid, .family = family, .whole.cut = grid->cuts};
  PetscCallMPI(MPI_Comm_rank(grid->comm, &rank));
  PetscCallMPI(MPI_Comm_size(grid->comm, &numbering->whole.ranks));
  for (int d = 0; d < grid->dim; d++) numbering->whole.high[d] = GridCountCells(grid, d) + 1;
  CountUnknowns(numbering, &numbering->whole);
  for (*own = numbering->whole; Halve(numbering, own, halves) >= 0;) *own = halves[rank >= halves[1].first_rank];
  if (rank != own->first_rank) *own = (Part){.rows = 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

// As if the part had one owner.
static PetscInt NumberIn(const Part *part, int components, const Unknown *unknown) {
  const Brick *brick = &part->bricks[unknown->kind];
  PetscInt number = 0, start = part->first_row;

  for (int d = 2; d >= 0; d--) {
    const PetscInt index = unknown->lines[d] - brick->first[d];
    if (index < 0 || index >= brick->counts[d]) return -1;
    number = number * brick->counts[d] + index;
  }
  for (int kind = 0; kind < unknown->kind; kind++) start += part->bricks[kind].size;
  return start + number * components + unknown->component;
}

PetscInt GridNumberOf(const Numbering *numbering, const Unknown *unknown) {
  const int components = numbering->grid->components;
  const PetscInt own = NumberIn(&numbering->own, components, unknown);
  if (own >= 0 || NumberIn(&numbering->whole, components, unknown) < 0) return own;

  Part part = numbering->whole, halves[2];
  for (int axis; (axis = Halve(numbering, &part, halves)) >= 0;)
    part = halves[unknown->lines[axis] >= halves[1].low[axis]];
  return NumberIn(&part, components, unknown);
}

Unknown GridUnknownOf(const Numbering *numbering, PetscInt index) {
  const Brick *bricks = numbering->own.bricks;
  Unknown unknown = {.kind = 0};

  while (index >= bricks[unknown.kind].size) index -= bricks[unknown.kind++].size;
  const Brick *brick = &bricks[unknown.kind];
  unknown.component = (int)(index % numbering->grid->components);
  index /= numbering->grid->components;
  for (int d = 0; d < 3; index /= brick->counts[d++]) unknown.lines[d] = brick->first[d] + index % brick->counts[d];
  return unknown;
}
