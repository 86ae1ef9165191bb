#include "solvers/multigrid/bad_cells/stretch.h"

#include <math.h>

#include "mesh/cell_sizes.h"
#include "runtime/threads.h"

// Opposite edges of a quad are in one class, and are tied together or not at all.
enum { MAX_CLASSES = 6, PRISM_AXIS = 3 };

static bool IsSimplex(const CurlewReferenceCell *shape) {
  return shape->vertices == shape->dim + 1;
}

static int ClassOfEdge(const CurlewReferenceCell *shape, int edge) {
  const int *ends = shape->entities[shape->first[1] + edge].vertices;

  if (IsSimplex(shape)) return edge;
  if (shape->tensor) return (ends[0] ^ ends[1]) / 2;
  return abs(ends[0] - ends[1]) == 3 ? PRISM_AXIS : (ends[0] + ends[1]) % 3;
}

// The longest edge of each class.
static void MeasureClasses(const CurlewReferenceCell *shape, const int vertex_nodes[], const double x[],
                           double lengths[MAX_CLASSES]) {
  for (int e = 0, dim = shape->dim; e < shape->first[2] - shape->first[1]; e++) {
    const int *ends = shape->entities[shape->first[1] + e].vertices;
    double square = 0, *length = &lengths[ClassOfEdge(shape, e)];
    for (int d = 0; d < dim; d++)
      square += PetscSqr(x[vertex_nodes[ends[0]] * dim + d] - x[vertex_nodes[ends[1]] * dim + d]);
    *length = PetscMax(*length, sqrt(square));
  }
}

CellStretch TieAllVertices(CellStretch cell, bool oblique) {
  const float good = 2;
  return (CellStretch){cell.stretch, fminf(cell.stretch, good), {UINT16_MAX, oblique}, cell.upright, false};
}

static CellStretch MeasureCell(const CurlewReferenceCell *shape, const int vertex_nodes[], const double x[],
                               double width) {
  const double most_left = 4, upright_skew = 2;
  double lengths[MAX_CLASSES] = {0}, longest = 0, shortest = INFINITY, shortest_untied = INFINITY;
  unsigned classes = 0;

  MeasureClasses(shape, vertex_nodes, x, lengths);
  for (int c = 0; c < MAX_CLASSES; c++) longest = PetscMax(longest, lengths[c]);
  for (int c = 0; c < MAX_CLASSES && lengths[c] > 0; c++) {
    const bool tied = most_left * lengths[c] < longest;
    classes |= tied << c;
    shortest = PetscMin(shortest, lengths[c]);
    if (!tied) shortest_untied = PetscMin(shortest_untied, lengths[c]);
  }
  const double skew = shortest / width;
  CellStretch cell = {(float)(longest / width), (float)fmax(skew, longest / shortest_untied),
                      .upright = skew < upright_skew};
  if (!classes || skew > most_left) return TieAllVertices(cell, IsSimplex(shape));
  const unsigned triangle = (1 << PRISM_AXIS) - 1, in_triangle = shape->tensor ? 0 : classes & triangle;
  for (int e = 0; e < shape->first[2] - shape->first[1]; e++)
    cell.ties.edges |= (classes >> ClassOfEdge(shape, e) & 1) << e;
  cell.ties.oblique = IsSimplex(shape) || (in_triangle && in_triangle != triangle);
  cell.in_line = !cell.ties.oblique && !(classes & (classes - 1));
  return cell;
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
