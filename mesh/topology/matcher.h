// One thread's table of entities, which numbers them as its cells first touch them.
#pragma once

#include "mesh/cells/list.h"

enum { NO_ENTITY = -1 };

// An edge hangs in a short chain from its higher vertex, and a face from its highest edge. Among cells with any
// locality those were touched recently, and are still in the cache. Vertices hang from buckets.
typedef struct {
  int32_t next, chain;
  // A vertex's id; an edge's other vertex and its tag; or a face's next two edges, since three settle a quad's fourth.
  PetscInt64 key;
} Link;

typedef struct {
  int32_t entities, vertices;
  int bucket_bits;
  int32_t *buckets;
  Link *links;
  uint8_t *shapes, *uses;  // as in a Topology
} Matcher;

// What matching needs to know of a set.
typedef struct {
  const CellSet *set;
  CurlewReferenceCell reference;
  int size;  // entities of a cell
  int face_edges[CURLEW_MAX_ENTITIES][4];
} MatchedShape;

MatchedShape MatchedShapeOf(const CellSet *set);

// For a loop that follows the curve through a set in a file's order. Always inline, or GCC drops it as having no
// effect.
static inline __attribute__((always_inline)) void PrefetchAlongCurve(const MatchedShape *shape, PetscCount place) {
  enum { AHEAD = 8 };
  const CellSet *set = shape->set;

  if (!set->curve || place + AHEAD >= set->cells) return;
  const size_t cell = set->curve[place + AHEAD];
  __builtin_prefetch(&set->vertices[cell * shape->reference.vertices]);
  __builtin_prefetch(&set->vertices[(cell + 1) * shape->reference.vertices - 1]);
  __builtin_prefetch(&set->entities[cell * shape->size]);
  __builtin_prefetch(&set->entities[(cell + 1) * shape->size - 1]);
}

// Its arrays are the caller's, with room for all entities that it may get.
void MatcherClear(Matcher *matcher);

// Both fill a cell's rows, the second of them only in a constrained set. What is not found is NO_ENTITY.
void MatcherAddCell(Matcher *matcher, const MatchedShape *shape, size_t cell, int32_t entities[], int32_t own[]);
void MatcherFindCell(Matcher *matcher, const MatchedShape *shape, size_t cell, int32_t entities[], int32_t own[]);
bool MatcherHasVertex(Matcher *matcher, PetscInt64 id);

// Ids that are below the number of buckets have one each. Runs of others stay together too, for the cache's sake.
static inline size_t ChooseBucket(PetscInt64 id, int bits) {
  return ((((uint64_t)id >> bits) * 0x9e3779b97f4a7c15 >> 32) + id) & (((size_t)1 << bits) - 1);
}
