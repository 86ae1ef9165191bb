// Matches entities by their sorted vertices. Each hangs in a short chain from its highest vertex, which in a list with
// any locality was touched recently and is still in the cache.
#include "mesh/topology/topology.h"

#include "mesh/cells/idmap.h"

typedef union {
  int32_t chains[2];  // from a vertex: its edges and its faces
  struct {
    int32_t next, others[3];  // the remaining vertices, falling, padded with NO_ENTITY
  };
} Link;

enum { RECENT = 1 << 12 };

typedef struct {
  Topology *topology;
  PetscCount capacity;
  Link *links;
  PetscIdMap vertices;
  struct {
    PetscInt64 id;
    int32_t entity;
  } recent[RECENT];  // spares most look-ups in the map
} Matcher;

// Makes room for the entities of one more cell.
static PetscErrorCode Reserve(Matcher *matcher) {
  Topology *topology = matcher->topology;
  const PetscCount needed = (PetscCount)topology->entities + CURLEW_MAX_ENTITIES;

  PetscFunctionBeginUser;
  PetscCheck(needed < INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "One rank would hold over 2^31 vertices, edges and faces; use more ranks");
  PetscCall(GrowArray(needed, sizeof(Link), &matcher->capacity, &matcher->links));
  PetscCall(PetscRealloc(matcher->capacity, &topology->shapes));
  PetscCall(PetscRealloc(matcher->capacity, &topology->uses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t AddEntity(Matcher *matcher, CurlewShape shape, Link link) {
  const int32_t entity = (int32_t)matcher->topology->entities++;

  matcher->links[entity] = link;
  matcher->topology->shapes[entity] = (uint8_t)shape;
  matcher->topology->uses[entity] = 1;
  return entity;
}

static PetscErrorCode MatchVertex(Matcher *matcher, PetscInt64 id, int32_t *entity) {
  const size_t slot = (uint64_t)id * 0x9e3779b97f4a7c15 >> 52;
  PetscHashIter place;
  PetscBool missing;

  PetscFunctionBeginHot;
  if (matcher->recent[slot].id != id) {
    PetscCall(PetscIdMapPut(matcher->vertices, id, &place, &missing));
    if (missing) {
      const int32_t added = AddEntity(matcher, CURLEW_POINT, (Link){.chains = {NO_ENTITY, NO_ENTITY}});
      PetscCall(PetscIdMapIterSet(matcher->vertices, place, added));
    }
    PetscCall(PetscIdMapIterGet(matcher->vertices, place, &matcher->recent[slot].entity));
    matcher->recent[slot].id = id;
  }
  *entity = matcher->recent[slot].entity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void SortPair(int32_t *high, int32_t *low) {
  const int32_t a = *high, b = *low;

  *high = a > b ? a : b;
  *low = a > b ? b : a;
}

static inline int32_t MatchEntity(Matcher *matcher, const CurlewEntity *entity, bool face, const int32_t vertices[]) {
  int32_t a = vertices[entity->vertices[0]], b = vertices[entity->vertices[1]], c = NO_ENTITY, d = NO_ENTITY;

  SortPair(&a, &b);
  if (face) {
    c = vertices[entity->vertices[2]];
    if (entity->shape == CURLEW_QUAD) d = vertices[entity->vertices[3]];
    SortPair(&c, &d);
    SortPair(&a, &c);
    SortPair(&b, &d);
    SortPair(&b, &c);
  }
  Link *links = matcher->links;
  int32_t *chain = &links[a].chains[face];
  for (int32_t e = *chain; e != NO_ENTITY; e = links[e].next) {
    if (((links[e].others[0] ^ b) | (links[e].others[1] ^ c) | (links[e].others[2] ^ d)) == 0) {
      uint8_t *uses = &matcher->topology->uses[e];
      *uses += *uses < UINT8_MAX;
      return e;
    }
  }
  *chain = AddEntity(matcher, entity->shape, (Link){.next = *chain, .others = {b, c, d}});
  return *chain;
}

static PetscErrorCode MatchSet(Matcher *matcher, const CellSet *set, int32_t **cell_entities) {
  const CurlewReferenceCell reference = *CurlewShapeGetCell(set->shape);
  const int size = reference.first[reference.dim];

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1((size_t)set->cells * size, cell_entities));
  for (PetscInt c = 0; c < set->cells; c++) {
    const PetscInt64 *ids = set->vertices + (size_t)c * reference.vertices;
    int32_t *entities = *cell_entities + (size_t)c * size;
    int e = 0;

    if (matcher->topology->entities >= PetscMin(matcher->capacity, INT32_MAX) - CURLEW_MAX_ENTITIES) {
      PetscCall(Reserve(matcher));
    }
    for (; e < reference.first[1]; e++) PetscCall(MatchVertex(matcher, ids[e], &entities[e]));
    for (; e < reference.first[2]; e++) entities[e] = MatchEntity(matcher, &reference.entities[e], false, entities);
    for (; e < size; e++) entities[e] = MatchEntity(matcher, &reference.entities[e], true, entities);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListVertexIds(PetscIdMap vertices, Topology *topology) {
  PetscHashIter place;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(topology->entities, &topology->vertex_ids));
  for (PetscInt e = 0; e < topology->entities; e++) topology->vertex_ids[e] = -1;
  PetscHashIterBegin(vertices, place);
  while (!PetscHashIterAtEnd(vertices, place)) {
    int32_t entity;

    PetscHashIterGetVal(vertices, place, entity);
    PetscHashIterGetKey(vertices, place, topology->vertex_ids[entity]);
    PetscHashIterNext(vertices, place);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyCreate(const CellList *list, Topology *topology) {
  Matcher matcher = {.topology = topology};

  PetscFunctionBeginUser;
  *topology = (Topology){0};
  for (int slot = 0; slot < RECENT; slot++) matcher.recent[slot].id = -1;
  PetscCall(PetscIdMapCreate(&matcher.vertices));
  for (int s = 0; s < list->num_sets; s++) PetscCall(MatchSet(&matcher, &list->sets[s], &topology->cell_entities[s]));
  PetscCall(PetscFree(matcher.links));
  PetscCall(ListVertexIds(matcher.vertices, topology));
  PetscCall(PetscIdMapDestroy(&matcher.vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TopologyDestroy(Topology *topology) {
  PetscFunctionBeginUser;
  for (int s = 0; s < MAX_CELL_SETS; s++) PetscCall(PetscFree(topology->cell_entities[s]));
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
  EntityKey key = {{-1, -1, -1, -1}};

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
  PetscInt64 ids[4];

  for (int v = 0; v < count; v++) ids[v] = set->vertices[(size_t)cell * reference->vertices + part->vertices[v]];
  return EntityKeyCreate(count, ids);
}

int EntityKeyCompare(const void *a, const void *b) {
  const PetscInt64 *left = ((const EntityKey *)a)->ids, *right = ((const EntityKey *)b)->ids;

  for (int i = 0; i < 4; i++) {
    if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
  }
  return 0;
}
