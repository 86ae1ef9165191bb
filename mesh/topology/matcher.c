#include "mesh/topology/matcher.h"

#include "mesh/topology/masks.h"

// Each is compiled twice, for adding and for finding.
#define SPECIALISED static inline __attribute__((always_inline))

MatchedShape MatchedShapeOf(const CellSet *set) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  MatchedShape shape = {.set = set, .reference = *reference, .size = reference->first[reference->dim]};

  for (int f = reference->first[2]; f < shape.size; f++) {
    for (int e = reference->first[1], count = 0; e < reference->first[2]; e++) {
      if (EntityLiesIn(reference, e, f)) shape.face_edges[f][count++] = e;
    }
  }
  return shape;
}

void MatcherClear(Matcher *matcher) {
  memset(matcher->buckets, NO_ENTITY, sizeof(int32_t) << matcher->bucket_bits);
}

SPECIALISED int32_t Match(Matcher *matcher, bool adds, int32_t *chain, CurlewShape shape, PetscInt64 key) {
  Link *links = matcher->links;

  for (int32_t e = *chain; e != NO_ENTITY; e = links[e].next) {
    if (links[e].key == key) return e;
  }
  if (!adds) return NO_ENTITY;
  const int32_t entity = matcher->entities++;
  links[entity] = (Link){.next = *chain, .chain = NO_ENTITY, .key = key};
  *chain = entity;
  matcher->vertices += shape == CURLEW_POINT;
  matcher->shapes[entity] = (uint8_t)shape;
  matcher->uses[entity] = 0;
  return entity;
}

SPECIALISED int32_t MatchVertex(Matcher *matcher, bool adds, PetscInt64 id) {
  return Match(matcher, adds, &matcher->buckets[ChooseBucket(id, matcher->bucket_bits)], CURLEW_POINT, id);
}

static inline void SortPair(int32_t *high, int32_t *low) {
  const int32_t a = *high, b = *low;

  *high = a > b ? a : b;
  *low = a > b ? b : a;
}

static inline PetscInt64 Pack(int32_t a, int32_t b) {
  return (PetscInt64)((uint64_t)(uint32_t)a << 32 | (uint32_t)b);
}

SPECIALISED int32_t MatchEdge(Matcher *matcher, bool adds, const int ends[], const int32_t entities[], int32_t tag) {
  int32_t a = entities[ends[0]], b = entities[ends[1]];

  SortPair(&a, &b);
  if (!adds && b == NO_ENTITY) return NO_ENTITY;
  return Match(matcher, adds, &matcher->links[a].chain, CURLEW_SEGMENT, Pack(tag, b));
}

SPECIALISED int32_t MatchFace(Matcher *matcher, bool adds, CurlewShape shape, const int edges[4],
                              const int32_t entities[]) {
  int32_t a = entities[edges[0]], b = entities[edges[1]], c = entities[edges[2]];
  int32_t d = shape == CURLEW_QUAD ? entities[edges[3]] : NO_ENTITY;

  SortPair(&a, &b);
  SortPair(&c, &d);
  SortPair(&a, &c);
  SortPair(&b, &d);
  SortPair(&b, &c);
  if (!adds && c == NO_ENTITY) return NO_ENTITY;
  return Match(matcher, adds, &matcher->links[a].chain, shape, Pack(b, c));
}

// Replaces a cell's entities by its parent's wherever it hangs.
static void Borrow(Matcher *matcher, bool adds, const MatchedShape *shape, size_t cell, int32_t entities[]) {
  const CurlewReferenceCell *reference = &shape->reference;
  const PetscInt64 *ids = shape->set->parent_vertices + cell * reference->vertices;
  const uint32_t covered = MaskCoverEntities(reference, shape->set->masks[cell]);

  for (int e = 0; e < shape->size; e++) {
    if (!(covered >> e & 1)) continue;
    if (e < reference->vertices)
      entities[e] = MatchVertex(matcher, adds, ids[e]);
    else if (e < reference->first[2])
      entities[e] = MatchEdge(matcher, adds, reference->entities[e].vertices, entities, 0);
    else
      entities[e] = MatchFace(matcher, adds, CURLEW_QUAD, shape->face_edges[e], entities);
  }
}

SPECIALISED void MatchCell(Matcher *matcher, bool adds, const MatchedShape *shape, size_t cell, int32_t entities[],
                           int32_t own[]) {
  const CellSet *set = shape->set;
  const CurlewEntity *parts = shape->reference.entities;
  const int vertices = shape->reference.vertices, faces = shape->reference.first[2], size = shape->size;
  const PetscInt64 *ids = set->vertices + cell * vertices;
  const int32_t *tags = set->tagged ? set->edge_tags + cell * (faces - vertices) : NULL;
  int e = 0;

  for (; e < vertices; e++) entities[e] = MatchVertex(matcher, adds, ids[e]);
  for (; e < faces; e++) entities[e] = MatchEdge(matcher, adds, parts[e].vertices, entities, tags ? *tags++ : 0);
  for (; e < size; e++) entities[e] = MatchFace(matcher, adds, parts[e].shape, shape->face_edges[e], entities);
  if (!set->constrained) return;
  memcpy(own, entities, sizeof(int32_t) * size);
  Borrow(matcher, adds, shape, cell, entities);
}

void MatcherAddCell(Matcher *restrict matcher, const MatchedShape *shape, size_t cell, int32_t entities[],
                    int32_t own[]) {
  MatchCell(matcher, true, shape, cell, entities, own);
  for (int e = shape->reference.first[shape->reference.dim - 1]; e < shape->size; e++) {
    uint8_t *uses = &matcher->uses[entities[e]];
    *uses += *uses < MANY_USES;
  }
}

void MatcherFindCell(Matcher *matcher, const MatchedShape *shape, size_t cell, int32_t entities[], int32_t own[]) {
  MatchCell(matcher, false, shape, cell, entities, own);
}

bool MatcherHasVertex(Matcher *matcher, PetscInt64 id) {
  return MatchVertex(matcher, false, id) != NO_ENTITY;
}
