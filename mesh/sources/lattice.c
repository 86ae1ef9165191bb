// A cut is a plane with steps: it passes through a layer, a row of that and a cube of that, so that it leaves exactly
// the cells asked for on each side. What remains of the lattice is therefore a list of bricks.
#include "mesh/sources/lattice.h"

#include "mesh/arrays.h"
#include "mesh/cells/hilbert.h"
#include "operators/runtime/threads.h"

typedef struct {
  PetscInt start[LATTICE_AXES], end[LATTICE_AXES];
} LatticeBrick;

// No two of its bricks overlap, and none is empty.
typedef struct {
  PetscCount count, capacity;
  LatticeBrick *bricks;
} BrickSet;

static PetscInt64 BrickCount(LatticeBrick brick) {
  PetscInt64 cells = 1;

  for (int a = 0; a < LATTICE_AXES; a++) cells *= PetscMax(brick.end[a] - brick.start[a], 0);
  return cells;
}

static LatticeBrick BrickClip(LatticeBrick brick, int axis, PetscInt start, PetscInt end) {
  brick.start[axis] = PetscMax(brick.start[axis], start);
  brick.end[axis] = PetscMin(brick.end[axis], end);
  return brick;
}

static PetscErrorCode PartAdd(BrickSet *part, LatticeBrick brick) {
  PetscFunctionBeginUser;
  if (!BrickCount(brick)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GrowArray(part->count, sizeof brick, &part->capacity, &part->bricks));
  part->bricks[part->count++] = brick;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static LatticeBrick PartBound(const BrickSet *part) {
  LatticeBrick bound = {.start = {PETSC_INT_MAX, PETSC_INT_MAX, PETSC_INT_MAX, PETSC_INT_MAX}};

  for (PetscCount b = 0; b < part->count; b++)
    for (int a = 0; a < LATTICE_AXES; a++) {
      bound.start[a] = PetscMin(bound.start[a], part->bricks[b].start[a]);
      bound.end[a] = PetscMax(bound.end[a], part->bricks[b].end[a]);
    }
  return bound;
}

static PetscInt64 PartCountBelow(const BrickSet *part, int axis, PetscInt plane) {
  PetscInt64 cells = 0;

  for (PetscCount b = 0; b < part->count; b++) cells += BrickCount(BrickClip(part->bricks[b], axis, 0, plane));
  return cells;
}

static PetscInt64 PartCount(const BrickSet *part) {
  return PartCountBelow(part, 0, PETSC_INT_MAX);
}

static bool PartHolds(const BrickSet *part, const PetscInt cell[LATTICE_AXES]) {
  for (const LatticeBrick *brick = part->bricks; brick < part->bricks + part->count; brick++) {
    bool inside = true;

    for (int a = 0; a < LATTICE_AXES; a++) inside &= brick->start[a] <= cell[a] && cell[a] < brick->end[a];
    if (inside) return true;
  }
  return false;
}

// The last of the longest, so that rows along x stay whole. A cube is only divided when nothing else is left.
static int LongestAxis(LatticeBrick brick) {
  int longest = 0;

  for (int d = 1; d < 3; d++) {
    if (brick.end[d] - brick.start[d] >= brick.end[longest] - brick.start[longest]) longest = d;
  }
  return brick.end[longest] - brick.start[longest] > 1 ? longest : LATTICE_AXES - 1;
}

// The layer that holds the cell which has `below` cells before it.
static PetscInt FindLayer(const BrickSet *part, int axis, PetscInt64 below) {
  const LatticeBrick bound = PartBound(part);
  PetscInt layer = bound.start[axis], end = bound.end[axis];

  while (end - layer > 1) {
    const PetscInt middle = layer + (end - layer) / 2;

    *(PartCountBelow(part, axis, middle) <= below ? &layer : &end) = middle;
  }
  return layer;
}

// Keeps the first `below` cells, or the others.
static PetscErrorCode PartCut(BrickSet *part, PetscInt64 below, bool keep_first) {
  BrickSet kept = {0};

  PetscFunctionBeginUser;
  while (below > 0 && below < PartCount(part)) {
    const int axis = LongestAxis(PartBound(part));
    const PetscInt layer = FindLayer(part, axis, below);
    BrickSet undecided = {0};

    below -= PartCountBelow(part, axis, layer);
    for (const LatticeBrick *brick = part->bricks; brick < part->bricks + part->count; brick++) {
      PetscCall(
          PartAdd(&kept, BrickClip(*brick, axis, keep_first ? 0 : layer + 1, keep_first ? layer : PETSC_INT_MAX)));
      PetscCall(PartAdd(&undecided, BrickClip(*brick, axis, layer, layer + 1)));
    }
    PetscCall(PetscFree(part->bricks));
    *part = undecided;
  }
  for (PetscCount b = 0; keep_first == (below > 0) && b < part->count; b++) PetscCall(PartAdd(&kept, part->bricks[b]));
  PetscCall(PetscFree(part->bricks));
  *part = kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// If every rank had a cube, some number of those would fit along the longest axis. The cut goes between two of them,
// so that 27 ranks become 9 and 18, not 13 and 14.
static int CountFirstRanks(int dim, LatticeBrick bound, int ranks) {
  const int axis = LongestAxis(bound);
  double volume = 1;

  for (int d = 0; d < dim; d++) volume *= (double)(bound.end[d] - bound.start[d]);
  const double fitting = round((double)(bound.end[axis] - bound.start[axis]) / pow(volume / ranks, 1.0 / dim));
  const double layers = fmin(fmax(fitting, 2), ranks);
  return (int)round(ranks * floor(layers / 2) / layers);
}

// Of the ranks `first` to `end` - 1, which have this part, those before `middle` get its first `below` cells.
typedef struct {
  int middle;
  PetscInt64 below;
} Division;

static Division Divide(int dim, PetscInt64 cells, int ranks, const BrickSet *part, int first, int end) {
  const int middle = first + CountFirstRanks(dim, PartBound(part), end - first);
  const PetscInt64 each = cells / ranks, rest = cells % ranks;

  return (Division){middle, each * (middle - first) + rest * middle / ranks - rest * first / ranks};
}

static PetscErrorCode FindPart(int dim, LatticeBrick whole, int rank, int ranks, BrickSet *part) {
  PetscFunctionBeginUser;
  PetscCall(PartAdd(part, whole));
  for (int first = 0, end = ranks; end - first > 1 && part->count;) {
    const Division division = Divide(dim, BrickCount(whole), ranks, part, first, end);

    PetscCall(PartCut(part, division.below, rank < division.middle));
    *(rank < division.middle ? &end : &first) = division.middle;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListCuts(int dim, PetscInt64 cells, int ranks, const BrickSet *part, int first, int end,
                               LatticeCut *cut) {
  PetscFunctionBeginUser;
  if (end - first < 2 || !part->count || LongestAxis(PartBound(part)) == LATTICE_AXES - 1)
    PetscFunctionReturn(PETSC_SUCCESS);
  const Division division = Divide(dim, cells, ranks, part, first, end);
  const int axis = LongestAxis(PartBound(part));
  *cut = (LatticeCut){division.middle - first, axis, FindLayer(part, axis, division.below)};
  for (int second = 0; second < 2; second++) {
    BrickSet half = {0};
    for (PetscCount b = 0; b < part->count; b++) PetscCall(PartAdd(&half, part->bricks[b]));
    PetscCall(PartCut(&half, division.below, !second));
    PetscCall(second ? ListCuts(dim, cells, ranks, &half, division.middle, end, cut + cut->first_ranks)
                     : ListCuts(dim, cells, ranks, &half, first, division.middle, cut + 1));
    PetscCall(PetscFree(half.bricks));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LatticeListCuts(int dim, const PetscInt sizes[LATTICE_AXES], int ranks, LatticeCut **cuts) {
  LatticeBrick whole = {.end = {sizes[0], sizes[1], sizes[2], sizes[3]}};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(ranks, cuts));
  PetscCall(ListCuts(dim, BrickCount(whole), ranks, &(BrickSet){1, 1, &whole}, 0, ranks, *cuts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A thread lists the cells of one block at a time.
typedef struct {
  HilbertBlock block;
  PetscInt64 first;
} Tile;

typedef struct {
  const BrickSet *part;
  const PetscInt *sizes, *origin;
  Tile *next_tile;
  PetscInt64 cells, *ids;  // so far
} IdWriter;

static void ListTile(void *context, const HilbertBlock *block) {
  IdWriter *writer = context;

  *writer->next_tile++ = (Tile){*block, writer->cells};
  for (PetscCount b = 0; b < writer->part->count; b++) {
    LatticeBrick brick = writer->part->bricks[b];

    for (int d = 0; d < 3; d++) {
      const PetscInt64 start = writer->origin[d] + block->corner[d];
      brick = BrickClip(brick, d, (PetscInt)start, (PetscInt)PetscMin(start + block->width, writer->sizes[d]));
    }
    writer->cells += BrickCount(brick);
  }
}

static void ListCube(void *context, const HilbertBlock *cube) {
  IdWriter *writer = context;
  const PetscInt *sizes = writer->sizes;
  PetscInt cell[LATTICE_AXES] = {0};

  for (int d = 0; d < 3; d++) cell[d] = (PetscInt)(writer->origin[d] + cube->corner[d]);
  const PetscInt64 number = cell[0] + sizes[0] * (cell[1] + (PetscInt64)sizes[1] * cell[2]);
  for (; cell[3] < sizes[3]; cell[3]++) {
    if (PartHolds(writer->part, cell)) writer->ids[writer->cells++] = number * sizes[3] + cell[3];
  }
}

static PetscErrorCode ListPart(int dim, const PetscInt sizes[LATTICE_AXES], const BrickSet *part, PetscInt64 ids[]) {
  const Hilbert curve = HilbertCreate(dim);
  const LatticeBrick bound = PartBound(part);
  PetscInt cubes[3];
  PetscCount count = 1;
  Tile *tiles;

  PetscFunctionBeginUser;
  for (int d = 0; d < 3; d++) cubes[d] = bound.end[d] - bound.start[d];
  const HilbertBlock whole = HilbertCoverGrid(cubes);
  const PetscInt64 width = dim == 3 ? 16 : 64;
  for (int d = 0; d < 3; d++) count *= (cubes[d] + width - 1) / width;
  PetscCall(PetscMalloc1(count, &tiles));
  HilbertVisitBlocks(&curve, cubes, &whole, width, ListTile, &(IdWriter){part, sizes, bound.start, tiles, 0, NULL});
  PARALLEL_TASKS(t, count) {
    IdWriter writer = {part, sizes, bound.start, NULL, tiles[t].first, ids};
    HilbertVisitBlocks(&curve, cubes, &tiles[t].block, 1, ListCube, &writer);
  }
  PetscCall(PetscFree(tiles));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LatticeListShare(int dim, const PetscInt sizes[LATTICE_AXES], int rank, int ranks, PetscInt *count,
                                PetscInt64 **ids) {
  BrickSet part = {0};

  PetscFunctionBeginUser;
  PetscCall(FindPart(dim, (LatticeBrick){.end = {sizes[0], sizes[1], sizes[2], sizes[3]}}, rank, ranks, &part));
  PetscCall(PetscIntCast(PartCount(&part), count));
  PetscCall(PetscMalloc1(*count, ids));
  if (*count) PetscCall(ListPart(dim, sizes, &part, *ids));
  PetscCall(PetscFree(part.bricks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
