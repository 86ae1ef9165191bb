// Numbers a list's entities. Each thread matches a stretch of the curve alone. Then it looks up the cells on its seams
// in earlier stretches, so that every entity gets the number that one thread would have given it.
#include "mesh/topology/topology.h"

enum { MOST_STRETCHES = 32, CELL_ROOM = 2 * CURLEW_MAX_ENTITIES };  // a cell's own entities, and those that it borrows

typedef struct {
  PetscInt starts[MAX_CELL_SETS], ends[MAX_CELL_SETS];  // places along the curve
  Matcher matcher;
  size_t room;              // for entities, if its cells shared none; only what is used gets touched
  PetscCount first, fresh;  // the entities that no earlier stretch has
  // By entity of the matcher, and unused in the first stretch: the earliest stretch that has it, and its number there.
  // That becomes its number in the list.
  uint8_t *homes;
  int32_t *numbers;
  PetscInt64 *ids;  // of the matcher's vertices in turn, once it has no links
} Stretch;

// Each array of the stretches is a slice of the first one's, since every large allocation costs a page fault.
typedef struct {
  MatchedShape shapes[MAX_CELL_SETS];
  int num_sets, count;
  Stretch stretches[MOST_STRETCHES];
  int bucket_bits;
  uint32_t *holders;  // by bucket of ids: a bit for each stretch with such a vertex
} Numbering;

typedef struct {
  size_t cell;
  int32_t *entities, *own;  // the same, unless the set is constrained
} CellRows;

static inline CellRows GetRows(const MatchedShape *shape, PetscInt place) {
  const CellSet *set = shape->set;
  const size_t cell = CellSetFollowCurve(set, place), row = cell * shape->size;

  PrefetchAlongCurve(shape, place);
  return (CellRows){cell, set->entities + row, (set->constrained ? set->own_entities : set->entities) + row};
}

static void PlanStretch(const Numbering *numbering, PetscInt start, PetscInt end, Stretch *stretch) {
  size_t buckets = 0, room = 0;

  for (int s = 0; s < numbering->num_sets; s++) {
    const CellSet *set = numbering->shapes[s].set;

    stretch->starts[s] = PetscClipInterval(start, 0, set->cells);
    stretch->ends[s] = PetscClipInterval(end, 0, set->cells);
    const size_t cells = stretch->ends[s] - stretch->starts[s];
    buckets += set->shape == CURLEW_TET ? cells / 2 : 2 * cells;  // two or more for a vertex
    room += cells * numbering->shapes[s].size * (1 + set->constrained);
    start -= set->cells;
    end -= set->cells;
  }
  stretch->matcher.bucket_bits = CountIndexBits(buckets);
  stretch->room = PetscMin(room, INT32_MAX);
}

static PetscErrorCode CreateMatchers(int count, Stretch stretches[]) {
  Matcher *first = &stretches->matcher;
  size_t room = 0, buckets = 0;

  PetscFunctionBeginUser;
  for (int k = 0; k < count; k++) {
    room += stretches[k].room;
    buckets += (size_t)1 << stretches[k].matcher.bucket_bits;
  }
  PetscCall(PetscMalloc1(room + 1, &first->links));
  PetscCall(PetscMalloc1(buckets, &first->buckets));
  PetscCall(PetscMalloc2(room + 1, &first->shapes, room + 1, &first->uses));
  for (int k = 1; k < count; k++) {
    const Stretch *last = &stretches[k - 1];
    Matcher *matcher = &stretches[k].matcher;

    matcher->links = last->matcher.links + last->room;
    matcher->buckets = last->matcher.buckets + ((size_t)1 << last->matcher.bucket_bits);
    matcher->shapes = last->matcher.shapes + last->room;
    matcher->uses = last->matcher.uses + last->room;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateTranslations(int count, Stretch stretches[]) {
  size_t entities = 0, vertices = 0;

  PetscFunctionBeginUser;
  for (int k = 0; k < count; k++) {
    entities += k > 0 ? stretches[k].matcher.entities : 0;
    vertices += stretches[k].matcher.vertices;
  }
  PetscCall(
      PetscMalloc3(vertices + 1, &stretches->ids, entities + 1, &stretches->numbers, entities + 1, &stretches->homes));
  for (int k = 1; k < count; k++) {
    const Stretch *last = &stretches[k - 1];
    const size_t used = k > 1 ? last->matcher.entities : 0;

    stretches[k].ids = last->ids + last->matcher.vertices;
    stretches[k].numbers = last->numbers + used;
    stretches[k].homes = last->homes + used;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Overflows(PetscCount entities) {
  return entities >= INT32_MAX - CELL_ROOM;
}

static PetscErrorCode CheckCount(PetscCount entities) {
  PetscFunctionBeginUser;
  PetscCheck(!Overflows(entities), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "One rank would hold over 2^31 vertices, edges and faces; use more ranks");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MatchStretch(const Numbering *numbering, Stretch *stretch) {
  Matcher matcher = stretch->matcher;  // off the cache lines of other threads

  MatcherClear(&matcher);
  for (int s = 0; s < numbering->num_sets; s++) {
    const MatchedShape *shape = &numbering->shapes[s];

    for (PetscInt i = stretch->starts[s]; i < stretch->ends[s] && !Overflows(matcher.entities); i++) {
      const CellRows rows = GetRows(shape, i);

      MatcherAddCell(&matcher, shape, rows.cell, rows.entities, rows.own);
    }
  }
  stretch->matcher = matcher;
  stretch->fresh = matcher.entities;
}

static uint32_t *GetHolders(const Numbering *numbering, const Matcher *matcher, int32_t vertex) {
  return &numbering->holders[ChooseBucket(matcher->links[vertex].key, numbering->bucket_bits)];
}

static void AnnounceVertices(const Numbering *numbering, int k) {
  const Matcher *matcher = &numbering->stretches[k].matcher;

  for (int32_t e = 0; e < matcher->entities; e++) {
    if (matcher->shapes[e] == CURLEW_POINT) __sync_fetch_and_or(GetHolders(numbering, matcher, e), 1U << k);
  }
}

// A bit for each stretch before k that may have the vertex.
static uint32_t SuspectHolders(const Numbering *numbering, int k, int32_t vertex) {
  return *GetHolders(numbering, &numbering->stretches[k].matcher, vertex) & ((1U << k) - 1);
}

static void FindVertexHomes(Numbering *numbering, int k) {
  const Stretch *stretch = &numbering->stretches[k];

  memset(stretch->homes, k, stretch->matcher.entities);
  for (int32_t e = 0; e < stretch->matcher.entities; e++) {
    if (stretch->matcher.shapes[e] != CURLEW_POINT) continue;
    for (uint32_t suspects = SuspectHolders(numbering, k, e); suspects && stretch->homes[e] == k;
         suspects &= suspects - 1) {
      const int other = __builtin_ctz(suspects);

      if (MatcherHasVertex(&numbering->stretches[other].matcher, stretch->matcher.links[e].key))
        stretch->homes[e] = (uint8_t)other;
    }
  }
}

static void NoteHome(const Stretch *stretch, int home, int size, const int32_t here[], const int32_t there[]) {
  for (int e = 0; e < size; e++) {
    if (there[e] == NO_ENTITY || stretch->homes[here[e]] < home) continue;
    stretch->homes[here[e]] = (uint8_t)home;
    stretch->numbers[here[e]] = there[e];
  }
}

static void SewCell(Numbering *numbering, int k, const MatchedShape *shape, CellRows rows) {
  const Stretch *stretch = &numbering->stretches[k];
  uint32_t suspects = 0;

  for (int v = 0; v < shape->reference.vertices; v++) {
    if (stretch->homes[rows.entities[v]] != k) suspects |= SuspectHolders(numbering, k, rows.entities[v]);
    if (rows.own != rows.entities && stretch->homes[rows.own[v]] != k)
      suspects |= SuspectHolders(numbering, k, rows.own[v]);
  }
  for (; suspects; suspects &= suspects - 1) {
    const int other = __builtin_ctz(suspects);
    int32_t entities[CURLEW_MAX_ENTITIES], own[CURLEW_MAX_ENTITIES];

    MatcherFindCell(&numbering->stretches[other].matcher, shape, rows.cell, entities, own);
    NoteHome(stretch, other, shape->size, rows.entities, entities);
    if (rows.own != rows.entities) NoteHome(stretch, other, shape->size, rows.own, own);
  }
}

static void SewStretch(Numbering *numbering, int k) {
  Stretch *stretch = &numbering->stretches[k];
  PetscCount fresh = 0;

  FindVertexHomes(numbering, k);
  for (int s = 0; s < numbering->num_sets; s++) {
    const MatchedShape *shape = &numbering->shapes[s];

    for (PetscInt i = stretch->starts[s]; i < stretch->ends[s]; i++) SewCell(numbering, k, shape, GetRows(shape, i));
  }
  for (int32_t e = 0; e < stretch->matcher.entities; e++) fresh += stretch->homes[e] == k;
  stretch->fresh = fresh;
}

static PetscErrorCode Sew(Numbering *numbering) {
  size_t vertices = 0;

  PetscFunctionBeginUser;
  if (numbering->count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  for (int k = 0; k < numbering->count; k++) vertices += numbering->stretches[k].matcher.vertices;
  numbering->bucket_bits = CountIndexBits(vertices);
  PetscCall(PetscMalloc1((size_t)1 << numbering->bucket_bits, &numbering->holders));
  ParallelFill(numbering->holders, 0, sizeof(uint32_t) << numbering->bucket_bits);
  PARALLEL_TASKS(k, numbering->count - 1) AnnounceVertices(numbering, (int)k);
  PARALLEL_TASKS(k, numbering->count - 1) SewStretch(numbering, (int)k + 1);
  PetscCall(PetscFree(numbering->holders));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The links would otherwise set the peak of memory, together with the topology.
static PetscErrorCode KeepOnlyIds(int count, Stretch stretches[]) {
  PetscFunctionBeginUser;
  PARALLEL_TASKS(k, count) {
    const Matcher matcher = stretches[k].matcher;
    PetscInt64 *id = stretches[k].ids;

    for (int32_t e = 0; e < matcher.entities; e++) {
      if (matcher.shapes[e] == CURLEW_POINT) *id++ = matcher.links[e].key;
    }
  }
  PetscCall(PetscFree(stretches->matcher.links));
  PetscCall(PetscFree(stretches->matcher.buckets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ListFresh(const Stretch *stretch, int k, Topology topology) {
  const Matcher matcher = stretch->matcher;
  const PetscInt64 *ids = stretch->ids;
  int32_t next = (int32_t)stretch->first;

  for (int32_t e = 0; e < matcher.entities; e++) {
    const PetscInt64 id = matcher.shapes[e] == CURLEW_POINT ? *ids++ : -1;

    if (k > 0 && stretch->homes[e] != k) continue;
    if (k > 0) stretch->numbers[e] = next;
    topology.shapes[next] = matcher.shapes[e];
    topology.uses[next] = matcher.uses[e];
    topology.vertex_ids[next++] = id;
  }
}

static void Renumber(const Numbering *numbering, int k, uint8_t uses[]) {
  const Stretch *stretch = &numbering->stretches[k];
  int32_t *numbers = stretch->numbers;

  for (int32_t e = 0; e < stretch->matcher.entities; e++) {
    const int home = stretch->homes[e];

    if (home == k) continue;
    if (home > 0) numbers[e] = numbering->stretches[home].numbers[numbers[e]];
    if (stretch->matcher.uses[e]) __sync_fetch_and_add(&uses[numbers[e]], stretch->matcher.uses[e]);
  }
  for (int s = 0; s < numbering->num_sets; s++) {
    const int size = numbering->shapes[s].size;

    for (PetscInt i = stretch->starts[s]; i < stretch->ends[s]; i++) {
      const CellRows rows = GetRows(&numbering->shapes[s], i);

      for (int e = 0; e < size; e++) rows.entities[e] = numbers[rows.entities[e]];
      for (int e = 0; rows.own != rows.entities && e < size; e++) rows.own[e] = numbers[rows.own[e]];
    }
  }
}

static PetscErrorCode Number(Numbering *numbering, PetscInt cells, Topology *topology) {
  const int count = numbering->count;
  Stretch *stretches = numbering->stretches;
  PetscCount entities = 0;

  PetscFunctionBeginUser;
  for (int k = 0; k < count; k++)
    PlanStretch(numbering, (PetscInt)PartStart(k, count, cells), (PetscInt)PartStart(k + 1, count, cells),
                &stretches[k]);
  PetscCall(CreateMatchers(count, stretches));
  PARALLEL_TASKS(k, count) MatchStretch(numbering, &stretches[k]);
  for (int k = 0; k < count; k++) PetscCall(CheckCount(stretches[k].fresh));
  PetscCall(CreateTranslations(count, stretches));
  PetscCall(Sew(numbering));
  for (int k = 0; k < count; entities += stretches[k++].fresh) stretches[k].first = entities;
  PetscCall(CheckCount(entities));
  PetscCall(KeepOnlyIds(count, stretches));
  topology->entities = (PetscInt)entities;
  PetscCall(PetscMalloc1(entities, &topology->shapes));
  PetscCall(PetscMalloc1(entities, &topology->uses));
  PetscCall(PetscMalloc1(entities, &topology->vertex_ids));
  PARALLEL_TASKS(k, count) ListFresh(&stretches[k], (int)k, *topology);
  PARALLEL_TASKS(k, count - 1) Renumber(numbering, (int)k + 1, topology->uses);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListMatch(CellList *list) {
  const PetscInt cells = CellListCount(list);
  Numbering numbering = {.num_sets = list->num_sets, .count = PetscMin(CountParts(cells), MOST_STRETCHES)};

  PetscFunctionBeginUser;
  if (list->matched) PetscFunctionReturn(PETSC_SUCCESS);
  list->matched = true;
  for (int s = 0; s < list->num_sets; s++) {
    CellSet *set = &list->sets[s];

    numbering.shapes[s] = MatchedShapeOf(set);
    set->matched = true;
    PetscCall(PetscMalloc1((size_t)set->cells * numbering.shapes[s].size, &set->entities));
    if (set->constrained) PetscCall(PetscMalloc1((size_t)set->cells * numbering.shapes[s].size, &set->own_entities));
  }
  const PetscErrorCode outcome = Number(&numbering, cells, &list->topology);
  Stretch *first = numbering.stretches;
  PetscCall(PetscFree(first->matcher.links));
  PetscCall(PetscFree(first->matcher.buckets));
  PetscCall(PetscFree2(first->matcher.shapes, first->matcher.uses));
  PetscCall(PetscFree3(first->ids, first->numbers, first->homes));
  PetscFunctionReturn(outcome);
}
