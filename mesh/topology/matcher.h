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
  size_t num_buckets;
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

// Only the room that is used gets touched. The thread that will fill the matcher clears it first.
PetscErrorCode MatcherCreate(PetscInt cells, size_t room, Matcher *matcher);
void MatcherClear(Matcher *matcher);
PetscErrorCode MatcherDestroy(Matcher *matcher);

// Both fill a cell's rows, the second of them only in a constrained set. What is not found is NO_ENTITY.
void MatcherAddCell(Matcher *matcher, const MatchedShape *shape, size_t cell, int32_t entities[], int32_t own[]);
void MatcherFindCell(Matcher *matcher, const MatchedShape *shape, size_t cell, int32_t entities[], int32_t own[]);
bool MatcherHasVertex(Matcher *matcher, PetscInt64 id);

// Among a power of two. Runs of ids stay together, for the cache's sake.
static inline size_t ChooseBucket(PetscInt64 id, size_t buckets) {
  return (((uint64_t)id / 64 * 0x9e3779b97f4a7c15 >> 32) + id) & (buckets - 1);
}
