// Sorts cells into blocks, and along a Hilbert curve within each.
#include "mesh/cells/geometry.h"

// A key holds, from the top: curved, last, and the position along the curve.
enum { LEVELS = 18, LAST_BIT = 3 * LEVELS, CURVED_BIT, KEY_BITS, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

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

// Lists a set's cells in their new order, of which the first `num_straight` are straight.
static PetscErrorCode SortSet(const CellSet *set, const double lower[3], const double upper[3], const bool last[],
                              PetscInt order[], PetscInt *num_straight) {
  KeyedCell *keyed, *scratch;
  bool *straight;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc3(set->cells, &keyed, set->cells, &scratch, set->cells, &straight));
  SetCurveKeys(set, lower, upper, keyed);
  if (set->degree > 1) PetscCall(CellSetFindStraight(set, straight));
  *num_straight = 0;
  for (PetscInt c = 0; c < set->cells; c++) {
    const bool curved = set->degree > 1 && !straight[c];
    keyed[c].key |= (uint64_t)curved << CURVED_BIT | (uint64_t)(last && last[c]) << LAST_BIT;
    *num_straight += !curved;
  }
  RadixSort(set->cells, KEY_BITS, keyed, scratch);
  for (PetscInt c = 0; c < set->cells; c++) order[c] = keyed[c].cell;
  PetscCall(PetscFree3(keyed, scratch, straight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void GatherRows(PetscInt count, const PetscInt rows[], size_t row_bytes, const void *from, void *to) {
  for (PetscInt i = 0; i < count; i++) {
    memcpy((char *)to + i * row_bytes, (const char *)from + rows[i] * row_bytes, row_bytes);
  }
}

// Adds the chosen cells of `from` to the list as a set with geometry of the given degree.
static PetscErrorCode AddSubset(CellList *list, const CellSet *from, int degree, PetscInt count,
                                const PetscInt chosen[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(from->shape);
  const size_t size = (size_t)NodesPerCell(from->shape, from->degree) * reference->dim;
  CellSet *set;

  PetscFunctionBeginUser;
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CellListAddSet(list, from->shape, degree, count, &set));
  GatherRows(count, chosen, sizeof(PetscInt64) * reference->vertices, from->vertices, set->vertices);
  if (degree == from->degree) {
    GatherRows(count, chosen, sizeof(double) * size, from->nodes, set->nodes);
  } else {
    NodeMap map;

    PetscCall(NodeMapCreateInterpolation(from->shape, from->degree, degree, false, &map));
    for (PetscInt c = 0; c < count; c++) {
      NodeMapApply(&map, list->dim, from->nodes + chosen[c] * size, set->nodes + (size_t)c * map.rows * list->dim);
    }
    PetscCall(NodeMapDestroy(&map));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListOrder(CellList *list, const double lower[3], const double upper[3], const bool last[]) {
  CellList old = *list;
  PetscInt *order, *new_numbers, first = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(CellListCount(list), &order, CellListCount(list), &new_numbers));
  list->num_sets = 0;
  for (CellSet *set = old.sets; set < old.sets + old.num_sets; first += set++->cells) {
    PetscInt straight = 0;

    if (set->cells == 0) continue;
    PetscCall(SortSet(set, lower, upper, last ? last + first : NULL, order, &straight));
    PetscCall(AddSubset(list, set, 1, straight, order));
    PetscCall(AddSubset(list, set, set->degree, set->cells - straight, order + straight));
    for (PetscInt c = 0; c < set->cells; c++) new_numbers[first + order[c]] = first + c;
    PetscCall(PetscFree(set->vertices));
    PetscCall(PetscFree(set->nodes));
  }
  for (PetscCount m = 0; m < list->num_members; m++) {
    list->members[m].cell = (int32_t)new_numbers[list->members[m].cell];
  }
  PetscCall(PetscFree2(order, new_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
