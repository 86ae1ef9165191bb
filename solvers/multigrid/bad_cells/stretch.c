#include "solvers/multigrid/bad_cells/stretch.h"

#include <math.h>

#include "mesh/cell_sizes.h"
#include "runtime/threads.h"

static CellStretch MeasureCell(const CurlewReferenceCell *shape, const int vertex_nodes[], const double x[],
                               double width) {
  const double short_share = 0.25, most_skew = 6, upright = 2;
  const int edges = shape->first[2] - shape->first[1], dim = shape->dim;
  double lengths[CURLEW_MAX_ENTITIES] = {0}, longest = 0, shortest = INFINITY;
  int tied = 0;

  for (int e = 0; e < edges; e++) {
    const int *ends = shape->entities[shape->first[1] + e].vertices;
    for (int d = 0; d < dim; d++)
      lengths[e] += PetscSqr(x[vertex_nodes[ends[0]] * dim + d] - x[vertex_nodes[ends[1]] * dim + d]);
    lengths[e] = sqrt(lengths[e]);
    longest = fmax(longest, lengths[e]);
    shortest = fmin(shortest, lengths[e]);
  }
  for (int e = 0; e < edges; e++) tied |= (lengths[e] < short_share * longest) << e;
  if (!tied || shortest > most_skew * width) tied = ALL_EDGES;
  const bool in_line =
      shape->vertices > dim + 1 && 2 * __builtin_popcount(tied) == shape->vertices && shortest < upright * width;
  return (CellStretch){(float)(longest / width), (uint16_t)tied, in_line};
}

PetscErrorCode MeasureStretches(Mesh mesh, const double widths[], CellStretch stretches[]) {
  PetscFunctionBeginUser;
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    const CurlewReferenceCell *shape = CurlewShapeGetCell(block->shape);
    int nodes, vertex_nodes[CURLEW_MAX_VERTICES];
    PetscCall(FindVertexNodes(block, &nodes, vertex_nodes));
    PARALLEL_FOR(c, block->cells) {
      const PetscCount cell = block->first_cell + c;
      stretches[cell] = MeasureCell(shape, vertex_nodes, block->nodes + c * nodes * shape->dim, widths[cell]);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
