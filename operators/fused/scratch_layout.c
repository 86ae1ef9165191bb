#include "fused/scratch_layout.h"

// Half a warp of 8-byte accesses is served at once, if no two are in the same bank.
enum { BANKS = 16 };

static int Extent(const CubeShape *shape, int axis) {
  return PetscMax(shape->nodes[axis], shape->points[axis]);
}

ScratchLayout PackCubes(CubeShape shape) {
  const int y_stride = shape.nodes[0], z_stride = y_stride * Extent(&shape, 1);
  return (ScratchLayout){y_stride, z_stride, z_stride * Extent(&shape, 2), PETSC_FALSE, PETSC_FALSE};
}

// How many turns one access takes, by a thread on each line of a pass.
static int Turns(int cells, int cell_stride, int slow_size, int slow_stride, int fast_size, int fast_stride) {
  int turns = 0, item = 0, worst = 0;
  unsigned char load[BANKS] = {0};

  for (int cell = 0; cell < cells; cell++)
    for (int slow = 0; slow < slow_size; slow++)
      for (int fast = 0; fast < fast_size; fast++) {
        const int waiting = ++load[(unsigned)(cell * cell_stride + slow * slow_stride + fast * fast_stride) % BANKS];
        worst = PetscMax(worst, waiting);
        if (++item % BANKS) continue;
        turns += worst;
        worst = 0;
        memset(load, 0, sizeof load);
      }
  return turns + worst;
}

// The better order for a pass whose lines are spread over z and one other axis.
static int BestTurns(const CubeShape *shape, const ScratchLayout *layout, int size, int stride, PetscBool *z_first) {
  const int z_slow = Turns(shape->cells, layout->cell_stride, shape->points[2], layout->z_stride, size, stride);
  const int z_fast = Turns(shape->cells, layout->cell_stride, size, stride, shape->points[2], layout->z_stride);
  *z_first = z_fast < z_slow;
  return PetscMin(z_slow, z_fast);
}

// Weighs the passes by the accesses that a gradient makes in each.
static int Cost(const CubeShape *shape, ScratchLayout *layout) {
  const int *nodes = shape->nodes, *points = shape->points;
  const int z_pass = Turns(shape->cells, layout->cell_stride, nodes[1], layout->y_stride, nodes[0], 1);
  const int y_pass = BestTurns(shape, layout, nodes[0], 1, &layout->y_pass_z_first);
  const int x_pass = BestTurns(shape, layout, points[1], layout->y_stride, &layout->x_pass_z_first);
  return 2 * points[2] * z_pass + (2 * nodes[1] + 3 * points[1]) * y_pass + 3 * nodes[0] * x_pass;
}

ScratchLayout SpreadOverBanks(CubeShape shape, int most) {
  ScratchLayout best = PackCubes(shape);
  const int packed = best.cell_stride;
  double least = Cost(&shape, &best);

  for (int inner_axis = 1; inner_axis < 3; inner_axis++)
    for (int inner = shape.nodes[0]; inner < shape.nodes[0] + 3; inner++)
      for (int outer_pad = 0; outer_pad < BANKS; outer_pad++)
        for (int cell_pad = 0; cell_pad < (shape.cells > 1 ? BANKS : 1); cell_pad++) {
          const int plane = inner * Extent(&shape, inner_axis), outer = plane + outer_pad;
          ScratchLayout layout = {.y_stride = inner_axis == 1 ? inner : outer,
                                  .z_stride = inner_axis == 1 ? outer : inner,
                                  .cell_stride = outer * (Extent(&shape, 3 - inner_axis) - 1) + plane + cell_pad};
          if (layout.cell_stride > most) continue;
          // Padding takes room from other blocks, so it has to pay for itself.
          const double cost = Cost(&shape, &layout) * (0.75 + 0.25 * layout.cell_stride / packed);
          if (cost < least) least = cost, best = layout;
        }
  return best;
}
