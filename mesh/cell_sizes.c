#include "mesh/cell_sizes.h"

#include <curlew/unknowns.h>
#include <math.h>

#include "mesh/vectors.h"

PetscErrorCode FindVertexNodes(const CellBlock *block, int *nodes_a_cell, int vertex_nodes[CURLEW_MAX_VERTICES]) {
  CurlewElement element;

  PetscFunctionBeginUser;
  PetscCall(CurlewElementCreate(block->shape, CURLEW_H1, block->geometry_degree, &element));
  *nodes_a_cell = CurlewElementGetInfo(element)->size;
  for (int v = 0; v < CurlewShapeGetCell(block->shape)->vertices; v++) {
    const int *functions;
    CurlewElementGetUnknowns(element, v, &functions);
    vertex_nodes[v] = functions[0];
  }
  PetscCall(CurlewElementDestroy(&element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A block's corners: for each vertex its node, and those at the far ends of its edges. On a quad or hex these follow
// the axes.
typedef struct {
  int dim, vertices, nodes;
  int vertex_nodes[CURLEW_MAX_VERTICES], neighbors[CURLEW_MAX_VERTICES][3];
} Corners;

static PetscErrorCode FindCorners(const CellBlock *block, Corners *corners) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(block->shape);
  int found[CURLEW_MAX_VERTICES] = {0};

  PetscFunctionBeginUser;
  *corners = (Corners){.dim = cell->dim, .vertices = cell->vertices};
  PetscCall(FindVertexNodes(block, &corners->nodes, corners->vertex_nodes));
  for (int e = cell->first[1]; e < cell->first[2]; e++)
    for (int end = 0; end < 2; end++) {
      const int vertex = cell->entities[e].vertices[end], other = cell->entities[e].vertices[1 - end];
      corners->neighbors[vertex][cell->tensor ? (vertex ^ other) / 2 : found[vertex]++] = corners->vertex_nodes[other];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The parallelepiped that a corner's edges span. All are squared; side a is that across edge a.
typedef struct {
  double volume, sides[3], longest_edge;
} Corner;

static inline Corner MeasureCorner(const Corners *corners, const double x[], int vertex) {
  const int dim = corners->dim;
  double edges[3][3] = {[2] = {0, 0, 1}};
  Corner corner = {.longest_edge = 0};

  for (int a = 0; a < dim; a++)
    for (int d = 0; d < dim; d++)
      edges[a][d] = x[corners->neighbors[vertex][a] * dim + d] - x[corners->vertex_nodes[vertex] * dim + d];
  for (int a = 0; a < dim; a++) {
    double normal[3];
    Cross(edges[(a + 1) % 3], edges[(a + 2) % 3], normal);
    corner.volume = PetscSqr(Dot3(normal, edges[a]));
    corner.sides[a] = Dot3(normal, normal);
    corner.longest_edge = PetscMax(corner.longest_edge, Dot3(edges[a], edges[a]));
  }
  return corner;
}

static PetscErrorCode IncludeBlock(const CellBlock *block, CellSizes *sizes, double widths[]) {
  Corners corners;

  PetscFunctionBeginUser;
  PetscCall(FindCorners(block, &corners));
  for (PetscCount c = 0; c < block->cells; c++) {
    double least_height = INFINITY, stretch = 0;
    for (int v = 0; v < corners.vertices; v++) {
      const Corner corner = MeasureCorner(&corners, &block->nodes[c * corners.nodes * corners.dim], v);
      const double height = corner.volume / PetscMax(PetscMax(corner.sides[0], corner.sides[1]), corner.sides[2]);
      if (!(height > 0)) continue;  // a curved cell's vertices may lie in a plane
      least_height = PetscMin(least_height, height);
      stretch = PetscMax(stretch, corner.longest_edge / height);
    }
    if (widths) widths[block->first_cell + c] = sqrt(least_height);
    sizes->least_width = PetscMin(sizes->least_width, sqrt(least_height));
    sizes->mean_width += isfinite(least_height) ? sqrt(least_height) : 0;
    sizes->mean_stretch += sqrt(stretch);
    sizes->most_stretch = PetscMax(sizes->most_stretch, sqrt(stretch));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeasureCells(Mesh mesh, CellSizes *sizes, double widths[]) {
  PetscFunctionBeginUser;
  *sizes = (CellSizes){.least_width = INFINITY};
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(IncludeBlock(&mesh->blocks[b], sizes, widths));
  double sums[2] = {sizes->mean_width, sizes->mean_stretch};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sizes->least_width, 1, MPI_DOUBLE, MPI_MIN, mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sizes->most_stretch, 1, MPI_DOUBLE, MPI_MAX, mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, mesh->comm));
  sizes->mean_width = sums[0] / (double)mesh->global_cells;
  sizes->mean_stretch = sums[1] / (double)mesh->global_cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An axis weighs as the square of the sides across it.
PetscErrorCode MeasureAnisotropy(Mesh mesh, double shares[]) {
  PetscFunctionBeginUser;
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    Corners corners;
    PetscCall(FindCorners(block, &corners));
    for (PetscCount c = 0; c < block->cells; c++) {
      double sides[3] = {0};
      for (int v = 0; v < corners.vertices; v++) {
        const Corner corner = MeasureCorner(&corners, &block->nodes[c * corners.nodes * corners.dim], v);
        for (int a = 0; a < 3; a++) sides[a] += corner.sides[a];
      }
      const double total = sides[0] + sides[1] + sides[2];
      for (PetscCount a = 0; a < mesh->dim; a++) shares[a * mesh->cells + block->first_cell + c] = sides[a] / total;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
