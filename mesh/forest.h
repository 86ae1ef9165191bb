// Union-find on an array of parents, which threads may share. The root of a tree is its least member.
#pragma once

#include "operators/runtime/threads.h"

static inline int32_t ForestFindRoot(int32_t parents[], int32_t member) {
  for (int32_t parent; (parent = LOAD_SHARED(parents[member])) != member;) {
    const int32_t above = LOAD_SHARED(parents[parent]);

    if (above != parent) STORE_SHARED(parents[member], above);
    member = above;
  }
  return member;
}

static inline void ForestJoin(int32_t parents[], int32_t a, int32_t b) {
  while ((a = ForestFindRoot(parents, a)) != (b = ForestFindRoot(parents, b))) {
    if (__sync_bool_compare_and_swap(&parents[PetscMax(a, b)], PetscMax(a, b), PetscMin(a, b))) return;
  }
}
