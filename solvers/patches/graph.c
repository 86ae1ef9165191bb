#include "solvers/patches/graph.h"

// `table` is zero, and has 1 << bits entries.
static int NumberUnknown(PatchGraph *graph, int table[], int bits, UnknownId id) {
  uint64_t at = (uint64_t)id * 0x9e3779b97f4a7c15 >> (64 - bits);

  while (table[at] && graph->ids[table[at] - 1] != id) at = (at + 1) & ((1ull << bits) - 1);
  if (!table[at]) {
    graph->ids[graph->size++] = id;
    table[at] = graph->size;
  }
  return table[at] - 1;
}

static void ListHolders(PatchGraph *graph) {
  const int count = graph->patch.count;

  for (int m = 0; m < graph->member_starts[count]; m++) graph->holder_starts[graph->members[m]]++;
  for (int u = 0; u < graph->size; u++) graph->holder_starts[u + 1] += graph->holder_starts[u];
  for (int p = count - 1; p >= 0; p--)
    for (int m = graph->member_starts[p]; m < graph->member_starts[p + 1]; m++)
      graph->holders[--graph->holder_starts[graph->members[m]]] = p;
}

bool PatchGraphCreate(Patch patch, PatchGraph *graph) {
  size_t members = 0;
  int bits = 1;

  for (int p = 0; p < patch.count; p++) members += patch.pieces[p]->size;
  while (1ull << bits < 2 * members) bits++;
  const size_t count = patch.count, ints = 5 * (count + 1) + 4 * (members + 1) + (1ull << bits);
  *graph = (PatchGraph){.patch = patch, .ids = calloc(members * sizeof(UnknownId) + ints * sizeof(int), 1)};
  if (!graph->ids) return false;
  int *next = (int *)(graph->ids + members);
  int **const by_piece[] = {&graph->member_starts, &graph->order, &graph->places, &graph->queue, &graph->piece_visits};
  int **const by_member[] = {&graph->members, &graph->holder_starts, &graph->holders, &graph->unknown_visits};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(by_piece); a++, next += count + 1) *by_piece[a] = next;
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(by_member); a++, next += members + 1) *by_member[a] = next;
  for (int p = 0, m = 0; p < patch.count; p++) {
    const Piece *piece = patch.pieces[p];
    for (int i = 0; i < piece->size; i++) graph->members[m++] = NumberUnknown(graph, next, bits, piece->unknowns[i]);
    graph->member_starts[p + 1] = m;
    graph->order[p] = graph->places[p] = p;
  }
  ListHolders(graph);
  return true;
}

void PatchGraphDestroy(PatchGraph *graph) {
  free(graph->ids);
}

static void Enqueue(PatchGraph *graph, int piece, int *tail) {
  if (graph->piece_visits[piece] == graph->visit) return;
  graph->piece_visits[piece] = graph->visit;
  graph->queue[(*tail)++] = piece;
}

static void EnqueueNeighbors(PatchGraph *graph, int piece, int first, int end, int *tail) {
  for (int m = graph->member_starts[piece]; m < graph->member_starts[piece + 1]; m++) {
    const int unknown = graph->members[m];
    if (graph->unknown_visits[unknown] == graph->visit) continue;
    graph->unknown_visits[unknown] = graph->visit;
    for (int h = graph->holder_starts[unknown]; h < graph->holder_starts[unknown + 1]; h++) {
      const int place = graph->places[graph->holders[h]];
      if (place >= first && place < end) Enqueue(graph, graph->holders[h], tail);
    }
  }
}

// Breadth first from the last place, and from the last that is left whenever the pieces fall apart.
static void SearchFromLast(PatchGraph *graph, int first, int end) {
  graph->visit++;
  for (int head = first, tail = first, seed = end; head < end; head++) {
    while (head == tail) Enqueue(graph, graph->order[--seed], &tail);
    EnqueueNeighbors(graph, graph->queue[head], first, end, &tail);
  }
  for (int place = first; place < end; place++) graph->places[graph->order[place] = graph->queue[place]] = place;
}

void PatchGraphSweep(PatchGraph *graph, int first, int end) {
  for (int search = 0; search < 2; search++) SearchFromLast(graph, first, end);
}

Span PatchGraphFindSpan(const PatchGraph *graph, int unknown) {
  Span span = {INT_MAX, 0};

  for (int h = graph->holder_starts[unknown]; h < graph->holder_starts[unknown + 1]; h++) {
    const int place = graph->places[graph->holders[h]];
    span = (Span){PetscMin(span.first, place), PetscMax(span.last, place)};
  }
  return span;
}
