// Sorts cells into blocks, and along a Hilbert curve within each.
#include "mesh/cells/geometry.h"
#include "mesh/cells/hilbert.h"

// A key holds whether the cell is straightened, above its position along the curve.
enum { STRAIGHTENED_BIT = 3 * HILBERT_LEVELS, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
enum { KEY_BITS = (STRAIGHTENED_BIT / DIGIT_BITS + 1) * DIGIT_BITS };

typedef struct {
  uint64_t key;
  PetscInt cell;
} KeyedCell;

static void SetCurveKeys(const CellSet *set, const double lower[3], const double upper[3], KeyedCell keyed[]) {
  const int dim = CurlewShapeGetCell(set->shape)->dim, size = NodesPerCell(set->shape, set->degree);
  const Hilbert curve = HilbertCreate(dim);
  double width = 0;

  for (int d = 0; d < dim; d++) width = PetscMax(width, upper[d] - lower[d]);
  const double scale = ((1 << HILBERT_LEVELS) - 1) / (width * size);
  for (PetscInt c = 0; c < set->cells; c++) {
    const double *nodes = set->nodes + (size_t)c * size * dim;
    uint32_t centre[3] = {0};

    for (int d = 0; d < dim; d++) {
      double sum = 0;
      for (int n = 0; n < size; n++) sum += nodes[n * dim + d] - lower[d];
      centre[d] = (uint32_t)(sum * scale);
    }
    keyed[c] = (KeyedCell){HilbertPosition(&curve, centre), c};
  }
}

static void InsertionSort(PetscInt count, KeyedCell keyed[]) {
  for (PetscInt i = 1; i < count; i++) {
    const KeyedCell item = keyed[i];
    PetscInt j = i;

    for (; j > 0 && keyed[j - 1].key > item.key; j--) keyed[j] = keyed[j - 1];
    keyed[j] = item;
  }
}

// By the lowest `bits` of the keys, highest digit first. PETSc's sorts take no 64-bit keys with a payload.
static void RadixSort(PetscInt count, int bits, KeyedCell keyed[], KeyedCell scratch[]) {
  if (count <= 32 || bits == 0) {
    InsertionSort(count, keyed);
    return;
  }
  PetscInt ends[DIGITS + 1] = {0};
  bits -= DIGIT_BITS;
  for (PetscInt i = 0; i < count; i++) ends[(keyed[i].key >> bits) % DIGITS + 1]++;
  for (int digit = 0; digit < DIGITS; digit++) ends[digit + 1] += ends[digit];
  for (PetscInt i = 0; i < count; i++) scratch[ends[(keyed[i].key >> bits) % DIGITS]++] = keyed[i];
  memcpy(keyed, scratch, sizeof *keyed * count);
  for (PetscInt digit = 0, start = 0; digit < DIGITS; start = ends[digit++]) {
    if (ends[digit] - start > 1) RadixSort(ends[digit] - start, bits, keyed + start, scratch);
  }
}

// Lists a set's cells in their new order, in which those that will drop to degree 1 come last.
static PetscErrorCode SortSet(const CellSet *set, const double lower[3], const double upper[3], bool straighten,
                              PetscInt order[], PetscInt *straightened) {
  KeyedCell *keyed;
  bool *straight;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(2 * (size_t)set->cells, &keyed));
  PetscCall(PetscCalloc1(set->cells, &straight));
  SetCurveKeys(set, lower, upper, keyed);
  if (straighten && set->degree > 1) PetscCall(CellSetFindStraight(set, straight));
  for (PetscInt c = 0; c < set->cells; c++) {
    keyed[c].key |= (uint64_t)straight[c] << STRAIGHTENED_BIT;
    *straightened += straight[c];
  }
  RadixSort(set->cells, KEY_BITS, keyed, keyed + set->cells);
  for (PetscInt c = 0; c < set->cells; c++) order[c] = keyed[c].cell;
  PetscCall(PetscFree(keyed));
  PetscCall(PetscFree(straight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In place, one cycle at a time, since a second copy of the nodes would set the peak of memory. Uses up `order`.
static PetscErrorCode PermuteSet(CellSet *set, PetscInt order[]) {
  Column columns[MAX_COLUMNS];
  const int count = CellSetGetColumns(set, columns);
  char *rows[MAX_COLUMNS] = {0}, *held[MAX_COLUMNS] = {0};

  PetscFunctionBeginUser;
  for (int k = 0; k < count; k++) {
    rows[k] = *columns[k].array;
    PetscCall(PetscMalloc1(columns[k].bytes, &held[k]));
  }
  for (PetscInt start = 0; start < set->cells; start++) {
    if (order[start] == start) continue;
    for (int k = 0; k < count; k++) memcpy(held[k], rows[k] + start * columns[k].bytes, columns[k].bytes);
    for (PetscInt gap = start, source = -1; source != start; gap = source) {
      source = order[gap];
      order[gap] = gap;
      for (int k = 0; k < count; k++) {
        const size_t bytes = columns[k].bytes;
        memcpy(rows[k] + gap * bytes, source == start ? held[k] : rows[k] + source * bytes, bytes);
      }
    }
  }
  for (int k = 0; k < count; k++) PetscCall(PetscFree(held[k]));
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
    memcpy(*targets[k].array, (char *)*sources[k].array + first * sources[k].bytes, set->cells * sources[k].bytes);
  }
  PetscCall(NodeMapCreateInterpolation(from->shape, from->degree, 1, false, &map));
  for (PetscInt c = 0; c < set->cells; c++) {
    NodeMapApply(&map, list->dim, from->nodes + (first + c) * doubles, set->nodes + c * ids * list->dim);
  }
  PetscCall(NodeMapDestroy(&map));
  from->cells = first;
  PetscCall(PetscRealloc(sizeof(double) * doubles * first, &from->nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListOrder(CellList *list, const double lower[3], const double upper[3]) {
  CellList old = *list;
  const PetscInt cells = CellListCount(list);
  PetscInt *order, *new_numbers, first = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(cells, &order));
  PetscCall(PetscMalloc1(cells, &new_numbers));
  list->num_sets = 0;
  for (CellSet *set = old.sets; set < old.sets + old.num_sets; first += set++->cells) {
    PetscInt straightened = 0;

    if (set->cells > 0) PetscCall(SortSet(set, lower, upper, !list->keeps_degrees, order, &straightened));
    for (PetscInt c = 0; c < set->cells; c++) new_numbers[first + order[c]] = first + c;
    PetscCall(PermuteSet(set, order));
    CellSet *sorted = &list->sets[list->num_sets++];
    *sorted = *set;
    if (straightened > 0) PetscCall(SplitOffStraight(list, sorted, set->cells - straightened));
  }
  for (PetscCount m = 0; m < list->num_members; m++) {
    list->members[m].cell = (int32_t)new_numbers[list->members[m].cell];
  }
  PetscCall(PetscFree(order));
  PetscCall(PetscFree(new_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
