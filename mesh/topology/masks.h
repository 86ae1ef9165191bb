// The masks of cells with hanging nodes, in terms of the reference cell's entities.
#pragma once

#include <curlew/hanging.h>

#include "mesh/shapes.h"

static inline int MaskGetChild(unsigned mask) {
  return (int)(mask % (1U << CURLEW_MASK_SIDES));
}

// Steps through the bits that can stand for a side or an edge in this dimension.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define FOR_MASK_BITS(bit, dim) \
  for (int bit = CURLEW_MASK_SIDES; (bit) < ((dim) == 3 ? CURLEW_MASK_BITS : CURLEW_MASK_SIDES + 2); (bit)++)
// NOLINTEND(bugprone-macro-parentheses)

// The side or edge that such a bit stands for, in this child.
int MaskBitGetEntity(const CurlewReferenceCell *reference, int child, int bit);
// A bit for each entity that lies in a side or edge that hangs.
uint32_t MaskCoverEntities(const CurlewReferenceCell *reference, unsigned mask);
