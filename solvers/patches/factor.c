#include "solvers/patches/factor.h"

#include "solvers/patches/graph.h"

// What some pieces leave to be eliminated: the lower triangle of a square array, without the matrix's diagonal.
typedef struct {
  int size, stage, *unknowns;
  double *entries;
} Front;

enum { PANEL = 4 };  // pivots that share a pass over the front

typedef struct {
  PatchGraph graph;
  PatchFactor *factor;
  double *diagonal, *columns;  // the second has room for two panels
  Span *spans;
  int *listed, *positions;  // the unknowns of the front being made, and by unknown one more than its place there
} Elimination;

static void OrderPieces(PatchGraph *graph, int first, int end) {
  if (end - first <= 2) return;
  PatchGraphSweep(graph, first, end);
  OrderPieces(graph, first, (first + end) / 2);
  OrderPieces(graph, (first + end) / 2, end);
}

// Lists the parts' unknowns that are, or that are not, held only by the places from `first` to before `end`.
static void ListUnknowns(Elimination *e, const Front parts[2], int first, int end, bool complete, int *size) {
  for (const Front *part = parts; part < parts + 2; part++)
    for (int i = 0; i < part->size; i++) {
      const int unknown = part->unknowns[i];
      if (e->positions[unknown] || complete != (e->spans[unknown].first >= first && e->spans[unknown].last < end))
        continue;
      e->listed[*size] = unknown;
      e->positions[unknown] = ++*size;
    }
}

static double *EntryAt(const Front *front, size_t i, size_t j) {
  return &front->entries[PetscMax(i, j) * front->size + PetscMin(i, j)];
}

static void AddEntry(const Elimination *e, Front *front, int a, int b, double value) {
  *EntryAt(front, e->positions[a] - 1, e->positions[b] - 1) += value;
}

static void AddPart(const Elimination *e, Front *front, const Front *part) {
  for (int i = 0; i < part->size; i++)
    for (int j = 0; j <= i; j++) AddEntry(e, front, part->unknowns[i], part->unknowns[j], *EntryAt(part, i, j));
}

// A short period can put an unknown into a piece twice.
static void AddPiece(Elimination *e, Front *front, const Piece *piece, const int unknowns[]) {
  const double *entry = PieceEntries(piece);

  for (int i = 0; i < piece->size; i++) {
    for (int j = 0; j < i; j++, entry++)
      if (unknowns[i] != unknowns[j]) AddEntry(e, front, unknowns[i], unknowns[j], *entry);
    e->diagonal[unknowns[i]] = *entry++;
  }
}

// The diagonal takes the place of a pivot that is negative, or lost in rounding.
static double InvertPivot(double diagonal, double pivot) {
  const double least_share = 1e-13;
  return diagonal > 0 ? 1 / (pivot > least_share * diagonal ? pivot : diagonal) : 0;
}

// Sweeps only the panel's own columns, and keeps each as it was at its turn.
static void SweepPanel(const Elimination *e, const Front *front, size_t first, size_t width, double panel[],
                       double kept[], double inverses[]) {
  const size_t size = front->size;

  for (size_t p = 0, k = first; p < width; p++, k++) {
    const double *pivots = memcpy(kept + p * size, panel + p * size, size * sizeof *kept);
    const double diagonal = e->diagonal[front->unknowns[k]];
    inverses[p] = InvertPivot(diagonal, pivots[k] + diagonal);
    for (size_t q = 0; q < width; q++) {
      const double multiple = (q == p ? -1 : pivots[first + q]) * inverses[p];
      double *column = panel + q * size;
      for (size_t i = 0; i < size; i++) column[i] = (q == p ? 0 : column[i]) - multiple * pivots[i];
      column[k] = multiple;
    }
  }
}

// The sweep operator: Gauss-Jordan elimination that keeps the symmetry.
static void Sweep(const Elimination *e, Front *front, size_t first, size_t width) {
  const size_t size = front->size;
  double *panel = e->columns, *kept = panel + PANEL * size, inverses[PANEL] = {0};

  for (size_t p = 0; p < PANEL; p++)
    for (size_t i = 0; i < size; i++)
      kept[p * size + i] = panel[p * size + i] = p < width ? *EntryAt(front, i, first + p) : 0;
  SweepPanel(e, front, first, width, panel, kept, inverses);
  for (size_t i = 0; i < size; i++) {
    double *row = EntryAt(front, i, 0), m[PANEL];
    for (size_t p = 0; p < PANEL; p++) m[p] = kept[p * size + i] * inverses[p];
#pragma omp simd
    for (size_t j = 0; j <= i; j++)
      row[j] -= m[0] * kept[j] + m[1] * kept[size + j] + m[2] * kept[2 * size + j] + m[3] * kept[3 * size + j];
  }
  for (size_t p = 0; p < width; p++)
    for (size_t i = 0; i < size; i++) *EntryAt(front, i, first + p) = panel[p * size + i];
}

// Moves the first unknowns to a supernode.
static bool Eliminate(Elimination *e, Front *front, int own) {
  const size_t size = front->size, rest = size - own;
  Supernode *node = malloc(sizeof *node + size * (own * sizeof(double) + sizeof(int)));

  if (!node) return false;
  *node = (Supernode){e->factor->supernodes, front->stage++, own, front->size, (int *)(node->rows + own * size)};
  e->factor->supernodes = node;
  e->factor->stages = PetscMax(e->factor->stages, front->stage);
  memcpy(node->unknowns, front->unknowns, size * sizeof(int));
  for (int k = 0; k < own; k += PANEL) Sweep(e, front, k, PetscMin(own - k, PANEL));
  for (size_t i = 0; i < (size_t)own; i++)
    for (size_t j = 0; j < size; j++) node->rows[i * size + j] = -*EntryAt(front, i, j);
  for (size_t i = 0; i < rest; i++)
    memcpy(front->entries + i * rest, front->entries + (own + i) * size + own, (i + 1) * sizeof(double));
  front->size = (int)rest;
  front->unknowns += own;
  return true;
}

// Each stage costs two launches in every solve, so a few unknowns wait for more.
static bool WorthEliminating(int own, int size) {
  return own == size ? own > 0 : own >= 6 && 4 * own >= size;
}

// The caller frees the front's entries, even after a failure.
static bool CreateFront(Elimination *e, int first, int end, Front *front) {
  const PatchGraph *graph = &e->graph;
  const int piece = graph->order[first], middle = (first + end) / 2;
  const bool leaf = end - first == 1;
  Front parts[2] = {{0}, {0}};
  int size = 0;

  if (leaf)
    parts[0] = (Front){(int)graph->patch.pieces[piece]->size, 0, graph->members + graph->member_starts[piece], NULL};
  const bool has_parts = leaf || (CreateFront(e, first, middle, &parts[0]) && CreateFront(e, middle, end, &parts[1]));
  ListUnknowns(e, parts, first, end, true, &size);
  const int own = size;
  ListUnknowns(e, parts, first, end, false, &size);
  double *entries = has_parts ? calloc((size_t)size * size + size + 1, sizeof *entries) : NULL;
  if (entries) {
    *front = (Front){size, PetscMax(parts[0].stage, parts[1].stage), (int *)(entries + (size_t)size * size), entries};
    memcpy(front->unknowns, e->listed, size * sizeof(int));
    if (leaf) AddPiece(e, front, graph->patch.pieces[piece], parts[0].unknowns);
    for (int p = 0; !leaf && p < 2; p++) AddPart(e, front, &parts[p]);
  }
  for (int i = 0; i < size; i++) e->positions[e->listed[i]] = 0;
  for (int p = 0; p < 2; p++) free(parts[p].entries);
  return entries && (!WorthEliminating(own, size) || Eliminate(e, front, own));
}

bool PatchFactorCreate(Patch patch, PatchFactor *factor) {
  Elimination e = {.factor = factor};
  Front root = {0};

  *factor = (PatchFactor){0};
  if (!PatchGraphCreate(patch, &e.graph)) return false;
  const size_t size = factor->size = e.graph.size;
  factor->ids = malloc(size * sizeof *factor->ids);
  e.diagonal = calloc(size, (1 + 2 * PANEL) * sizeof(double) + sizeof(Span) + 2 * sizeof(int));
  bool made = factor->ids && e.diagonal;
  if (made) {
    e.columns = e.diagonal + size;
    e.spans = (Span *)(e.columns + size * 2 * PANEL);
    e.listed = (int *)(e.spans + size);
    e.positions = e.listed + size;
    memcpy(factor->ids, e.graph.ids, size * sizeof *factor->ids);
    OrderPieces(&e.graph, 0, patch.count);
    for (int u = 0; u < factor->size; u++) e.spans[u] = PatchGraphFindSpan(&e.graph, u);
    made = CreateFront(&e, 0, patch.count, &root);
  }
  free(root.entries);
  free(e.diagonal);
  PatchGraphDestroy(&e.graph);
  return made;
}

void PatchFactorDestroy(PatchFactor *factor) {
  for (Supernode *node = factor->supernodes, *next; node; node = next) {
    next = node->next;
    free(node);
  }
  free(factor->ids);
}
