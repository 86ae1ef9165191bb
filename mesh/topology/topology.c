// Matches edges by their vertices, and faces by their edges. Each hangs in a short chain from the highest of those,
// which in a list with any locality was touched recently and is still in the cache.
#include "mesh/topology/topology.h"

#include "mesh/cells/idmap.h"
#include "mesh/topology/masks.h"

typedef struct {
  int32_t next;
  union {
    struct {
      int32_t other_vertex, chain;  // of an edge; a vertex has only the chain
    };
    int32_t other_edges[2];  // of a face, falling; three edges settle a quad's fourth
  };
} Link;

// Consecutive vertex ids share a page, which keeps the hash map small enough for the cache.
enum { PAGE_IDS = 16 };

typedef struct {
  PetscInt64 number;
  int32_t entities[PAGE_IDS];
} Page;

typedef struct {
  Topology *topology;
  PetscCount capacity, num_pages, page_capacity;
  Link *links;
  bool tagged;
  int32_t *tags;  // by entity, if tagged
  Page *pages;
  PetscIdMap page_indices;
} Matcher;

enum { CELL_ROOM = 2 * CURLEW_MAX_ENTITIES };  // a cell's own entities, and those that it borrows

// Makes room for the entities of one more cell.
static PetscErrorCode Reserve(Matcher *matcher) {
  Topology *topology = matcher->topology;
  const PetscCount needed = (PetscCount)topology->entities + CELL_ROOM;

  PetscFunctionBeginUser;
  PetscCheck(needed < INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "One rank would hold over 2^31 vertices, edges and faces; use more ranks");
  PetscCall(GrowArray(needed, sizeof(Link), &matcher->capacity, &matcher->links));
  PetscCall(PetscRealloc(matcher->capacity, &topology->shapes));
  PetscCall(PetscRealloc(matcher->capacity, &topology->uses));
  if (matcher->tagged) PetscCall(PetscRealloc(sizeof(int32_t) * matcher->capacity, &matcher->tags));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t AddEntity(Matcher *matcher, CurlewShape shape, Link link) {
  const int32_t entity = (int32_t)matcher->topology->entities++;

  matcher->links[entity] = link;
  matcher->topology->shapes[entity] = (uint8_t)shape;
  matcher->topology->uses[entity] = 0;
  return entity;
}

static PetscErrorCode AddPage(Matcher *matcher, PetscInt64 number, int32_t *index) {
  PetscFunctionBeginUser;
  PetscCall(GrowArray(matcher->num_pages, sizeof(Page), &matcher->page_capacity, &matcher->pages));
  *index = (int32_t)matcher->num_pages++;
  matcher->pages[*index].number = number;
  for (int i = 0; i < PAGE_IDS; i++) matcher->pages[*index].entities[i] = NO_ENTITY;
  PetscCall(PetscIdMapSet(matcher->page_indices, number, *index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatchVertices(Matcher *matcher, int count, const PetscInt64 ids[], int32_t entities[]) {
  PetscInt64 number = -1;
  int32_t page = 0;

  PetscFunctionBeginHot;
  for (int v = 0; v < count; v++) {
    if (v == 0 || ids[v] / PAGE_IDS != number) {
      number = ids[v] / PAGE_IDS;
      PetscCall(PetscIdMapGet(matcher->page_indices, number, &page));
      if (page < 0) PetscCall(AddPage(matcher, number, &page));
    }
    int32_t *entity = &matcher->pages[page].entities[ids[v] % PAGE_IDS];
    if (*entity == NO_ENTITY) *entity = AddEntity(matcher, CURLEW_POINT, (Link){.chain = NO_ENTITY});
    entities[v] = *entity;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void SortPair(int32_t *high, int32_t *low) {
  const int32_t a = *high, b = *low;

  *high = a > b ? a : b;
  *low = a > b ? b : a;
}

static int32_t MatchEdge(Matcher *matcher, int32_t a, int32_t b, int32_t tag) {
  Link *links = matcher->links;

  SortPair(&a, &b);
  for (int32_t e = links[a].chain; e != NO_ENTITY; e = links[e].next) {
    if (links[e].other_vertex == b && (!matcher->tagged || matcher->tags[e] == tag)) return e;
  }
  links[a].chain =
      AddEntity(matcher, CURLEW_SEGMENT, (Link){.next = links[a].chain, .other_vertex = b, .chain = NO_ENTITY});
  if (matcher->tagged) matcher->tags[links[a].chain] = tag;
  return links[a].chain;
}

static int32_t MatchFace(Matcher *matcher, CurlewShape shape, const int edges[4], const int32_t entities[]) {
  int32_t a = entities[edges[0]], b = entities[edges[1]], c = entities[edges[2]];
  int32_t d = shape == CURLEW_QUAD ? entities[edges[3]] : NO_ENTITY;
  Link *links = matcher->links;

  SortPair(&a, &b);
  SortPair(&c, &d);
  SortPair(&a, &c);
  SortPair(&b, &d);
  SortPair(&b, &c);
  for (int32_t f = links[a].chain; f != NO_ENTITY; f = links[f].next) {
    const int32_t *others = links[f].other_edges;
    if (((others[0] ^ b) | (others[1] ^ c)) == 0) return f;
  }
  links[a].chain = AddEntity(matcher, shape, (Link){.next = links[a].chain, .other_edges = {b, c}});
  return links[a].chain;
}

static void ListFaceEdges(const CurlewReferenceCell *reference, int edges[][4]) {
  for (int f = reference->first[2]; f < reference->first[reference->dim]; f++) {
    for (int e = reference->first[1], count = 0; e < reference->first[2]; e++) {
      if (EntityLiesIn(reference, e, f)) edges[f][count++] = e;
    }
  }
}

// Replaces a cell's entities by its parent's wherever it hangs.
static PetscErrorCode Borrow(Matcher *matcher, const CellSet *set, PetscInt cell, int face_edges[][4],
                             int32_t entities[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const PetscInt64 *ids = set->parent_vertices + (size_t)cell * reference->vertices;
  const uint32_t covered = MaskCoverEntities(reference, set->masks[cell]);

  PetscFunctionBeginUser;
  for (int e = 0; e < reference->first[reference->dim]; e++) {
    const int *ends = reference->entities[e].vertices;

    if (!(covered >> e & 1)) continue;
    if (e < reference->vertices)
      PetscCall(MatchVertices(matcher, 1, &ids[e], &entities[e]));
    else if (e < reference->first[2])
      entities[e] = MatchEdge(matcher, entities[ends[0]], entities[ends[1]], 0);
    else
      entities[e] = MatchFace(matcher, CURLEW_QUAD, face_edges[e], entities);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatchSet(Matcher *matcher, const CellSet *set, int32_t **cell_entities, int32_t **own_entities) {
  const CurlewReferenceCell reference = *CurlewShapeGetCell(set->shape);
  const int size = reference.first[reference.dim];
  const int32_t *tags = set->edge_tags;
  int face_edges[CURLEW_MAX_ENTITIES][4] = {0};

  PetscFunctionBeginUser;
  ListFaceEdges(&reference, face_edges);
  PetscCall(PetscMalloc1((size_t)set->cells * size, cell_entities));
  if (set->constrained) PetscCall(PetscMalloc1((size_t)set->cells * size, own_entities));
  for (PetscInt c = 0; c < set->cells; c++) {
    const PetscInt64 *ids = set->vertices + (size_t)c * reference.vertices;
    int32_t *entities = *cell_entities + (size_t)c * size;
    int e = reference.vertices;

    if (matcher->topology->entities >= PetscMin(matcher->capacity, INT32_MAX) - CELL_ROOM) {
      PetscCall(Reserve(matcher));
    }
    PetscCall(MatchVertices(matcher, reference.vertices, ids, entities));
    for (; e < reference.first[2]; e++) {
      const int *ends = reference.entities[e].vertices;
      entities[e] = MatchEdge(matcher, entities[ends[0]], entities[ends[1]], tags ? *tags++ : 0);
    }
    for (; e < size; e++) entities[e] = MatchFace(matcher, reference.entities[e].shape, face_edges[e], entities);
    if (set->constrained) {
      PetscCall(PetscArraycpy(*own_entities + (size_t)c * size, entities, size));
      PetscCall(Borrow(matcher, set, c, face_edges, entities));
    }
    for (e = reference.first[reference.dim - 1]; e < size; e++) {
      uint8_t *uses = &matcher->topology->uses[entities[e]];
      *uses += *uses < UINT8_MAX;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Takes over the links' memory, which is cheaper than touching more.
static PetscErrorCode ListVertexIds(Matcher *matcher, Topology *topology) {
  PetscFunctionBeginUser;
  PetscCall(PetscRealloc(sizeof(PetscInt64) * (topology->entities + (size_t)1), &matcher->links));
  topology->vertex_ids = (PetscInt64 *)matcher->links;
  for (PetscInt e = 0; e < topology->entities; e++) topology->vertex_ids[e] = -1;
  for (PetscCount p = 0; p < matcher->num_pages; p++) {
    const Page *page = &matcher->pages[p];

    for (int i = 0; i < PAGE_IDS; i++) {
      if (page->entities[i] != NO_ENTITY) topology->vertex_ids[page->entities[i]] = page->number * PAGE_IDS + i;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyCreate(const CellList *list, Topology *topology) {
  Matcher matcher = {.topology = topology, .tagged = list->twin_edges};

  PetscFunctionBeginUser;
  *topology = (Topology){0};
  PetscCall(Reserve(&matcher));
  PetscCall(PetscIdMapCreate(&matcher.page_indices));
  for (int s = 0; s < list->num_sets; s++)
    PetscCall(MatchSet(&matcher, &list->sets[s], &topology->cell_entities[s], &topology->own_entities[s]));
  PetscCall(ListVertexIds(&matcher, topology));
  PetscCall(PetscFree(matcher.tags));
  PetscCall(PetscFree(matcher.pages));
  PetscCall(PetscIdMapDestroy(&matcher.page_indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyDestroy(Topology *topology) {
  PetscFunctionBeginUser;
  for (int s = 0; s < MAX_CELL_SETS; s++) {
    PetscCall(PetscFree(topology->cell_entities[s]));
    PetscCall(PetscFree(topology->own_entities[s]));
  }
  PetscCall(PetscFree(topology->shapes));
  PetscCall(PetscFree(topology->uses));
  PetscCall(PetscFree(topology->vertex_ids));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool FacetWalkNextCell(FacetWalk *walk) {
  const CellList *list = walk->list;

  if (walk->reference) {
    walk->cell++;
    walk->cell_in_set++;
  }
  for (; walk->set < list->num_sets && walk->cell_in_set == list->sets[walk->set].cells; walk->set++) {
    walk->cell_in_set = 0;
  }
  if (walk->set == list->num_sets) return false;
  if (!walk->reference || walk->cell_in_set == 0) walk->reference = CurlewShapeGetCell(list->sets[walk->set].shape);
  walk->side = walk->reference->first[list->dim - 1];
  walk->cell_entities =
      walk->topology->cell_entities[walk->set] + (size_t)walk->cell_in_set * walk->reference->first[list->dim];
  return true;
}

EntityKey EntityKeyCreate(int count, const PetscInt64 ids[]) {
  EntityKey key = {.ids = {-1, -1, -1, -1}};

  for (int i = 0; i < count; i++) {
    int j = i;

    for (; j > 0 && key.ids[j - 1] > ids[i]; j--) key.ids[j] = key.ids[j - 1];
    key.ids[j] = ids[i];
  }
  return key;
}

EntityKey EntityKeyOfCell(const CellSet *set, PetscInt cell, int entity) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const CurlewEntity *part = &reference->entities[entity];
  const int count = CurlewShapeGetCell(part->shape)->vertices;
  const PetscInt64 *all = set->vertices + (size_t)cell * reference->vertices;
  PetscInt64 ids[4];

  for (int v = 0; v < count; v++) ids[v] = all[part->vertices[v]];
  EntityKey key = EntityKeyCreate(count, ids);
  for (int e = 0; set->tagged && e < EdgesPerCell(set->shape); e++) {
    if (!EntityLiesIn(reference, reference->first[1] + e, entity)) continue;
    const int *ends = reference->entities[reference->first[1] + e].vertices;
    const uint64_t pair = HashId(all[ends[0]] + 1) + HashId(all[ends[1]] + 1);
    key.edges += HashId(pair + set->edge_tags[(size_t)cell * EdgesPerCell(set->shape) + e]);
  }
  return key;
}

int EntityKeyCompare(const void *a, const void *b) {
  const EntityKey *left = a, *right = b;

  for (int i = 0; i < 4; i++) {
    if (left->ids[i] != right->ids[i]) return left->ids[i] < right->ids[i] ? -1 : 1;
  }
  return (left->edges > right->edges) - (left->edges < right->edges);
}
