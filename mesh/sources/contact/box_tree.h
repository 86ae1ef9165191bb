// Finds, among many boxes, those that meet a given one.
#pragma once

#include <petscsys.h>

typedef struct {
  double lower[3], upper[3];
} BoundingBox;

static inline BoundingBox BoundsCreateEmpty(void) {
  return (BoundingBox){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

// Grows the box to hold everything within `margin` of x.
static inline void BoundsInclude(BoundingBox *bounds, const double x[3], double margin) {
  for (int d = 0; d < 3; d++) {
    bounds->lower[d] = PetscMin(bounds->lower[d], x[d] - margin);
    bounds->upper[d] = PetscMax(bounds->upper[d], x[d] + margin);
  }
}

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

typedef struct {
  PetscCount size;
  BoxNode *nodes;
} BoxTree;

// `leaves` have their bounds and items, and are left in another order.
PetscErrorCode BoxTreeCreate(PetscCount count, BoxNode leaves[], BoxTree *tree);
PetscErrorCode BoxTreeDestroy(BoxTree *tree);

// for (BoxSearch search = {.tree = tree, .bounds = bounds}; BoxSearchNext(&search);) finds each item in turn.
typedef struct {
  const BoxTree *tree;
  BoundingBox bounds;
  PetscCount next;
  int32_t item;
} BoxSearch;

bool BoxSearchNext(BoxSearch *search);
