// Finds, among many boxes, those that meet a given one.
#pragma once

#include "mesh/vectors.h"

static inline bool BoundsMeet(const BoundingBox *a, const BoundingBox *b) {
  bool meet = true;

  for (int d = 0; d < 3; d++) meet &= (a->lower[d] <= b->upper[d]) & (b->lower[d] <= a->upper[d]);
  return meet;
}

// In depth-first order, so that a subtree is a run of nodes.
typedef struct {
  BoundingBox bounds;
  int32_t item;  // of a leaf; else -1
  int32_t size;  // of the subtree
} BoxNode;

// `leaves` have their bounds and items, and are left in another order. The tree is from PetscMalloc, or NULL if empty.
PetscErrorCode BoxTreeCreate(PetscCount count, BoxNode leaves[], BoxNode **tree);

// for (BoxSearch search = {.tree = tree, .bounds = bounds}; BoxSearchNext(&search);) finds each item in turn.
typedef struct {
  const BoxNode *tree;
  BoundingBox bounds;
  PetscCount next;
  int32_t item;
} BoxSearch;

bool BoxSearchNext(BoxSearch *search);
