#include "mesh/cells/hilbert.h"

static int RotateLeft(int bits, int by, int width) {
  by %= width;
  return ((bits << by) | (bits >> (width - by))) & ((1 << width) - 1);
}

static int Gray(int i) {
  return i ^ (i >> 1);
}

Hilbert HilbertCreate(int dim) {
  Hilbert curve = {.dim = dim};

  for (int state = 0; state < dim << dim; state++) {
    const int axis = state >> dim, entry = state & ((1 << dim) - 1);

    for (int turn = 0; turn < 1 << dim; turn++) {
      const int child = entry ^ RotateLeft(Gray(turn), axis + 1, dim);
      const int child_entry = entry ^ RotateLeft(turn ? Gray((turn - 1) & ~1) : 0, axis + 1, dim);
      int child_axis = axis + 1;

      for (int odd = turn ? (turn - 1) | 1 : 0; odd & 1; odd >>= 1) child_axis++;
      curve.rows[state * 8 + child] = (uint8_t)(((child_axis % dim) << dim | child_entry) * 8 + turn);
    }
  }
  return curve;
}

// Puts two zeros between each two bits.
static uint64_t SpreadBits(uint64_t bits) {
  bits = (bits | bits << 32) & 0x001f00000000ffff;
  bits = (bits | bits << 16) & 0x001f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

// Follows the point's path down an octree, three bits a level.
uint64_t HilbertPosition(const Hilbert *curve, const uint32_t point[3]) {
  const uint64_t path = SpreadBits(point[0]) | SpreadBits(point[1]) << 1 | SpreadBits(point[2]) << 2;
  uint64_t position = 0;
  unsigned row = 0;

  for (int level = HILBERT_LEVELS - 1; level >= 0; level--) {
    row = curve->rows[(row & ~7U) | ((path >> 3 * level) & 7)];
    position = position << 3 | (row & 7);
  }
  return position;
}

HilbertBlock HilbertCoverGrid(const PetscInt cubes[3]) {
  HilbertBlock block = {.width = 2};

  for (int d = 0; d < 3; d++) {
    while (block.width < cubes[d]) block.width *= 2;
  }
  return block;
}

void HilbertVisitBlocks(const Hilbert *curve, const PetscInt cubes[3], const HilbertBlock *within, PetscInt64 width,
                        BlockVisitor *visit, void *context) {
  const uint8_t *rows = &curve->rows[(size_t)within->state * 8];
  const int count = 1 << curve->dim;
  int children[8] = {0};

  if (within->width <= width) {
    visit(context, within);
    return;
  }
  for (int child = 0; child < count; child++) children[rows[child] & 7] = child;
  for (const int *child = children; child < children + count; child++) {
    HilbertBlock block = {.state = rows[*child] / 8, .width = within->width / 2};
    bool inside = true;

    for (int d = 0; d < 3; d++) {
      block.corner[d] = within->corner[d] + (*child >> d & 1) * block.width;
      inside &= block.corner[d] < cubes[d];
    }
    if (inside && block.width == width) visit(context, &block);
    if (inside && block.width > width) HilbertVisitBlocks(curve, cubes, &block, width, visit, context);
  }
}
