#include "mesh/sources/contact/box_tree.h"

#include "operators/runtime/threads.h"

enum { LEAVES_OF_TASK = 512 };

static double Centre(const BoxNode *node, int axis) {
  return (node->bounds.lower[axis] + node->bounds.upper[axis]) / 2;
}

// Cuts across the middle of the longest extent of the centres, and returns how many now come first.
static PetscCount Split(PetscCount count, BoxNode leaves[]) {
  BoundingBox centres = BoundsCreateEmpty();
  PetscCount first = 0;
  int axis = 0;

  for (const BoxNode *leaf = leaves; leaf < leaves + count; leaf++)
    BoundsInclude(&centres, (double[]){Centre(leaf, 0), Centre(leaf, 1), Centre(leaf, 2)}, 0);
  for (int d = 1; d < 3; d++) {
    if (centres.upper[d] - centres.lower[d] > centres.upper[axis] - centres.lower[axis]) axis = d;
  }
  const double middle = (centres.lower[axis] + centres.upper[axis]) / 2;
  for (PetscCount i = 0; i < count; i++) {
    if (Centre(&leaves[i], axis) >= middle) continue;
    const BoxNode leaf = leaves[i];
    leaves[i] = leaves[first];
    leaves[first++] = leaf;
  }
  return first > 0 && first < count ? first : count / 2;
}

static void Build(PetscCount count, BoxNode leaves[], BoxNode *root) {
  *root = leaves[0];
  root->size = (int32_t)(2 * count - 1);
  if (count == 1) return;
  const PetscCount first = Split(count, leaves);
  BoxNode *left = root + 1, *right = root + 2 * first;
  if (count < LEAVES_OF_TASK) {
    Build(first, leaves, left);
    Build(count - first, leaves + first, right);
  } else {
    OMP(omp task) Build(first, leaves, left);
    Build(count - first, leaves + first, right);
    OMP(omp taskwait)
  }
  root->item = -1;
  root->bounds = left->bounds;
  BoundsMerge(&root->bounds, &right->bounds);
}

PetscErrorCode BoxTreeCreate(PetscCount count, BoxNode leaves[], BoxNode **tree) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(PetscMax(2 * count - 1, 0), tree));
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  OMP(omp parallel num_threads(count < PARALLEL_GRAIN ? 1 : HostThreads()))
  OMP(omp single) Build(count, leaves, *tree);
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool BoxSearchNext(BoxSearch *search) {
  while (search->tree && search->next < search->tree->size) {
    const BoxNode *node = &search->tree[search->next];
    const bool meets = BoundsMeet(&node->bounds, &search->bounds);

    search->next += meets ? 1 : node->size;
    search->item = node->item;
    if (meets && node->item >= 0) return true;
  }
  return false;
}
