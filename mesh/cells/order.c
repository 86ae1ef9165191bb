// Sorts cells into blocks, and along a Hilbert curve within each.
#include "mesh/cells/geometry.h"

// A key holds, from the top: straightened, last, and the position along the curve.
enum { LEVELS = 18, LAST_BIT = 3 * LEVELS, STRAIGHTENED_BIT, KEY_BITS, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct {
  uint64_t key;
  PetscInt cell;
} KeyedCell;

// The curve as an automaton. Its state is the corner at which it enters a cube and the axis along which it leaves it.
// A row for each state and child cube holds the child's state times 8 plus its turn among the children.
typedef struct {
  int dim;
  uint8_t rows[3 * 8 * 8];
} Hilbert;

static int RotateLeft(int bits, int by, int width) {
  by %= width;
  return ((bits << by) | (bits >> (width - by))) & ((1 << width) - 1);
}

static int Gray(int i) {
  return i ^ (i >> 1);
}

static Hilbert HilbertCreate(int dim) {
  Hilbert curve = {.dim = dim};

  for (int state = 0; state < dim << dim; state++) {
    const int axis = state >> dim, entry = state & ((1 << dim) - 1);

    for (int turn = 0; turn < 1 << dim; turn++) {
      const int child = entry ^ RotateLeft(Gray(turn), axis + 1, dim);
      const int child_entry = entry ^ RotateLeft(turn ? Gray((turn - 1) & ~1) : 0, axis + 1, dim);
      int child_axis = axis + 1;

      for (int odd = turn ? (turn - 1) | 1 : 0; odd & 1; odd >>= 1) child_axis++;
      curve.rows[state * 8 + child] = (uint8_t)(((child_axis % dim) << dim | child_entry) * 8 + turn);
    }
  }
  return curve;
}

// Puts two zeros between each two bits.
static uint64_t SpreadBits(uint64_t bits) {
  bits = (bits | bits << 32) & 0x001f00000000ffff;
  bits = (bits | bits << 16) & 0x001f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

// Turns the path down an octree, three bits a level, into the position along the curve.
static uint64_t HilbertPosition(const Hilbert *curve, uint64_t path) {
  uint64_t position = 0;
  unsigned row = 0;

  for (int level = LEVELS - 1; level >= 0; level--) {
    row = curve->rows[(row & ~7U) | ((path >> 3 * level) & 7)];
    position = position << 3 | (row & 7);
  }
  return position;
}

static void SetCurveKeys(const CellSet *set, const double lower[3], const double upper[3], KeyedCell keyed[]) {
  const int dim = CurlewShapeGetCell(set->shape)->dim, size = NodesPerCell(set->shape, set->degree);
  const Hilbert curve = HilbertCreate(dim);
  double width = 0;

  for (int d = 0; d < dim; d++) width = PetscMax(width, upper[d] - lower[d]);
  const double scale = ((1 << LEVELS) - 1) / (width * size);
  for (PetscInt c = 0; c < set->cells; c++) {
    const double *nodes = set->nodes + (size_t)c * size * dim;
    uint64_t path = 0;

    for (int d = 0; d < dim; d++) {
      double sum = 0;
      for (int n = 0; n < size; n++) sum += nodes[n * dim + d] - lower[d];
      path |= SpreadBits((uint32_t)(sum * scale)) << d;
    }
    keyed[c] = (KeyedCell){HilbertPosition(&curve, path), c};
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
static PetscErrorCode SortSet(const CellSet *set, const double lower[3], const double upper[3], const bool last[],
                              PetscInt order[], PetscInt *straightened) {
  KeyedCell *keyed;
  bool *straight;

  PetscFunctionBeginUser;
  PetscCall(AllocateArray(set->cells, 2 * sizeof *keyed, &keyed));
  PetscCall(PetscCalloc1(set->cells, &straight));
  SetCurveKeys(set, lower, upper, keyed);
  if (set->degree > 1) PetscCall(CellSetFindStraight(set, straight));
  for (PetscInt c = 0; c < set->cells; c++) {
    keyed[c].key |= (uint64_t)straight[c] << STRAIGHTENED_BIT | (uint64_t)(last && last[c]) << LAST_BIT;
    *straightened += straight[c];
  }
  RadixSort(set->cells, KEY_BITS, keyed, keyed + set->cells);
  for (PetscInt c = 0; c < set->cells; c++) order[c] = keyed[c].cell;
  PetscCall(PetscFree(keyed));
  PetscCall(PetscFree(straight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Keeps the order but for the cells that go last.
static void ListLastCellsLast(PetscInt cells, const bool last[], PetscInt order[]) {
  for (int pass = 0; pass < 2; pass++) {
    for (PetscInt c = 0; c < cells; c++) {
      if (last[c] == pass) *order++ = c;
    }
  }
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

// Adds the cells of `from` that start at `first` to the list, by their vertices alone.
static PetscErrorCode AddStraightened(CellList *list, CellSet *from, PetscInt first) {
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
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Hands a sorted set to the list, as two if some cells are straightened.
static PetscErrorCode AddSorted(CellList *list, CellSet set, PetscInt straightened) {
  const PetscInt kept = set.cells - straightened;
  CellSet *place = kept > 0 ? &list->sets[list->num_sets++] : NULL;

  PetscFunctionBeginUser;
  if (straightened > 0) PetscCall(AddStraightened(list, &set, kept));
  if (!place) {
    PetscCall(CellSetDestroy(&set));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  set.cells = kept;
  if (straightened > 0)
    PetscCall(PetscRealloc(sizeof(double) * NodesPerCell(set.shape, set.degree) * list->dim * kept, &set.nodes));
  *place = set;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListOrder(CellList *list, const double lower[3], const double upper[3], const bool last[]) {
  CellList old = *list;
  const PetscInt cells = CellListCount(list);
  PetscInt *order, *new_numbers, first = 0;

  PetscFunctionBeginUser;
  if (list->arranged && !last) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(AllocateArray(cells, sizeof *order, &order));
  PetscCall(AllocateArray(cells, sizeof *new_numbers, &new_numbers));
  list->num_sets = 0;
  for (CellSet *set = old.sets; set < old.sets + old.num_sets; first += set++->cells) {
    PetscInt straightened = 0;

    if (list->arranged)
      ListLastCellsLast(set->cells, last + first, order);
    else if (set->cells > 0)
      PetscCall(SortSet(set, lower, upper, last ? last + first : NULL, order, &straightened));
    for (PetscInt c = 0; c < set->cells; c++) new_numbers[first + order[c]] = first + c;
    PetscCall(PermuteSet(set, order));
    PetscCall(AddSorted(list, *set, straightened));
  }
  for (PetscCount m = 0; m < list->num_members; m++) {
    list->members[m].cell = (int32_t)new_numbers[list->members[m].cell];
  }
  PetscCall(PetscFree(order));
  PetscCall(PetscFree(new_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
