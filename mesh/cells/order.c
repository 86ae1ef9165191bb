// Sorts cells into blocks, and along a Hilbert curve within each.
#include "mesh/cells/geometry.h"
#include "mesh/cells/hilbert.h"
#include "mesh/sort.h"

// A key holds whether the cell is straightened, above its position along the curve.
enum { STRAIGHTENED_BIT = 3 * HILBERT_LEVELS };

static void SetCurveKeys(const CellSet *set, BoundingBox bounds, const bool straight[], Keyed keyed[]) {
  const int dim = CurlewShapeGetCell(set->shape)->dim, size = NodesPerCell(set->shape, set->degree);
  const Hilbert curve = HilbertCreate(dim);
  double width = 0;

  for (int d = 0; d < dim; d++) width = PetscMax(width, bounds.upper[d] - bounds.lower[d]);
  const double scale = ((1 << HILBERT_LEVELS) - 1) / (width * size);
  PARALLEL_FOR(c, set->cells) {
    const double *nodes = set->nodes + (size_t)c * size * dim;
    uint32_t centre[3] = {0};

    for (int d = 0; d < dim; d++) {
      double sum = 0;
      for (int n = 0; n < size; n++) sum += nodes[n * dim + d] - bounds.lower[d];
      centre[d] = (uint32_t)(sum * scale);
    }
    keyed[c] = (Keyed){HilbertPosition(&curve, centre) | (uint64_t)straight[c] << STRAIGHTENED_BIT, (PetscInt)c};
  }
}

static PetscErrorCode FindCurve(CellSet *set, BoundingBox bounds, bool straighten) {
  PetscInt straightened = 0;
  Keyed *keyed;
  bool *straight;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(set->cells, &keyed));
  PetscCall(PetscCalloc1(set->cells, &straight));
  if (straighten && set->degree > 1) PetscCall(CellSetFindStraight(set, straight));
  SetCurveKeys(set, bounds, straight, keyed);
  PetscCall(SortKeyed(set->cells, (uint64_t)1 << STRAIGHTENED_BIT, &keyed));
  PetscCall(PetscMalloc1(set->cells, &set->curve));
  PARALLEL_FOR(c, set->cells, reduction(+ : straightened)) {
    set->curve[c] = keyed[c].item;
    straightened += straight[c];
  }
  set->straight = straightened;
  PetscCall(PetscFree(keyed));
  PetscCall(PetscFree(straight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListFindCurves(CellList *list, BoundingBox bounds) {
  PetscFunctionBeginUser;
  for (CellSet *set = list->sets; set < list->sets + list->num_sets; set++) {
    if (set->cells > 0 && !set->curve) PetscCall(FindCurve(set, bounds, !list->keeps_degrees));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SortColumn(const CellSet *set, Column column) {
  const size_t bytes = column.bytes;
  const PetscInt *curve = set->curve;
  char *rows = *column.array, *sorted;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc(set->cells * bytes, &sorted));
  PARALLEL_FOR(c, set->cells) memcpy(sorted + c * bytes, rows + curve[c] * bytes, bytes);
  PetscCall(PetscFree(rows));
  *column.array = sorted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Moves the cells of `from` that start at `first` to a new set of the list, by their vertices alone.
static PetscErrorCode SplitOffStraight(CellList *list, CellSet *from, PetscInt first) {
  const size_t ids = CurlewShapeGetCell(from->shape)->vertices;
  const size_t doubles = (size_t)NodesPerCell(from->shape, from->degree) * list->dim;
  Column sources[MAX_COLUMNS], targets[MAX_COLUMNS];
  CellSet *set;
  NodeMap map;

  PetscFunctionBeginUser;
  PetscCall(CellListAddSet(list, from->shape, 1, from->cells - first, &set));
  CellSetGetColumns(set, targets);
  for (int k = CellSetGetColumns(from, sources) - 1; k-- > 0;) {
    ParallelCopy(*targets[k].array, (char *)*sources[k].array + first * sources[k].bytes,
                 set->cells * sources[k].bytes);
  }
  PetscCall(NodeMapCreateInterpolation(from->shape, from->degree, 1, false, &map));
  PARALLEL_FOR(c, set->cells) {
    NodeMapApply(&map, list->dim, from->nodes + (first + c) * doubles, set->nodes + c * ids * list->dim);
  }
  PetscCall(NodeMapDestroy(&map));
  from->cells = first;
  PetscCall(PetscRealloc(sizeof(double) * doubles * first, &from->nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListOrder(CellList *list) {
  CellList old = *list;
  int32_t *new_numbers, first = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(CellListCount(list), &new_numbers));
  list->num_sets = 0;
  for (const CellSet *listed = old.sets; listed < old.sets + old.num_sets; first += (int32_t)listed++->cells) {
    CellSet *set = &list->sets[list->num_sets++];
    Column columns[MAX_COLUMNS];

    *set = *listed;
    PARALLEL_FOR(c, set->cells) new_numbers[first + set->curve[c]] = (int32_t)(first + c);
    for (int k = CellSetGetColumns(set, columns); k-- > 0;) PetscCall(SortColumn(set, columns[k]));
    PetscCall(PetscFree(set->curve));
    if (set->straight > 0) PetscCall(SplitOffStraight(list, set, set->cells - set->straight));
  }
  PARALLEL_FOR(m, list->num_members) list->members[m].cell = new_numbers[list->members[m].cell];
  PetscCall(PetscFree(new_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
