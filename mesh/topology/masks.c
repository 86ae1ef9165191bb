#include "mesh/topology/masks.h"

// Sides are listed by the axis that they cross, but those of a quad, like edges, by the axis that they follow.
int MaskBitGetEntity(const CurlewReferenceCell *reference, int child, int bit) {
  const int axis = bit % 3, upper = child >> axis & 1;

  if (reference->dim == 2) return reference->first[1] + 2 * (1 - axis) + upper;
  if (bit < CURLEW_MASK_EDGES) return reference->first[2] + 2 * axis + upper;
  const int below = child & ((1 << axis) - 1), above = child >> (axis + 1);
  return reference->first[1] + 4 * axis + (below | above << axis);
}

uint32_t MaskCoverEntities(const CurlewReferenceCell *reference, unsigned mask) {
  unsigned spans[CURLEW_MASK_BITS];
  uint32_t covered = 0;
  int count = 0;

  FOR_MASK_BITS(bit, reference->dim) {
    if (mask >> bit & 1)
      spans[count++] = EntityVertexSet(reference, MaskBitGetEntity(reference, MaskGetChild(mask), bit));
  }
  for (int e = 0; e < reference->first[reference->dim]; e++) {
    const unsigned vertices = EntityVertexSet(reference, e);
    for (int i = 0; i < count; i++) covered |= (uint32_t) !(vertices & ~spans[i]) << e;
  }
  return covered;
}
