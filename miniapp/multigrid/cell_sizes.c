#include "miniapp/multigrid/cell_sizes.h"

#include <curlew/unknowns.h>
#include <math.h>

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

// The nodes at the far ends of the edges that meet at a vertex.
static void FindNeighbors(const CurlewReferenceCell *cell, const int vertex_nodes[], int vertex, int neighbors[3]) {
  for (int e = cell->first[1], found = 0; e < cell->first[2]; e++) {
    const int *ends = cell->entities[e].vertices;
    if (ends[0] == vertex || ends[1] == vertex) neighbors[found++] = vertex_nodes[ends[ends[0] == vertex]];
  }
}

// Of the parallelepiped that these edges span. Both are squared.
static void MeasureCorner(int dim, double edges[3][3], double *height, double *length) {
  double volume = 0, largest_side = 0;

  *length = 0;
  for (int a = 0; a < dim; a++) {
    const double *u = edges[(a + 1) % 3], *v = edges[(a + 2) % 3], *w = edges[a];
    const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
    volume = normal[0] * w[0] + normal[1] * w[1] + normal[2] * w[2];
    largest_side = PetscMax(largest_side, PetscSqr(normal[0]) + PetscSqr(normal[1]) + PetscSqr(normal[2]));
    *length = PetscMax(*length, PetscSqr(w[0]) + PetscSqr(w[1]) + PetscSqr(w[2]));
  }
  *height = PetscSqr(volume) / largest_side;
}

static PetscErrorCode IncludeBlock(const CellBlock *block, CellSizes *sizes) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(block->shape);
  const int dim = cell->dim;
  int nodes, vertex_nodes[CURLEW_MAX_VERTICES] = {0}, neighbors[CURLEW_MAX_VERTICES][3] = {{0}};

  PetscFunctionBeginUser;
  PetscCall(FindVertexNodes(block, &nodes, vertex_nodes));
  for (int v = 0; v < cell->vertices; v++) FindNeighbors(cell, vertex_nodes, v, neighbors[v]);
  for (PetscCount c = 0; c < block->cells; c++) {
    const double *x = &block->nodes[c * nodes * dim];
    double least_height = INFINITY, stretch = 0;
    for (int v = 0; v < cell->vertices; v++) {
      double edges[3][3] = {[2] = {0, 0, 1}}, height, length;
      for (int a = 0; a < dim; a++)
        for (int d = 0; d < dim; d++) edges[a][d] = x[neighbors[v][a] * dim + d] - x[vertex_nodes[v] * dim + d];
      MeasureCorner(dim, edges, &height, &length);
      if (!(height > 0)) continue;  // a curved cell's vertices may lie in a plane
      least_height = PetscMin(least_height, height);
      stretch = PetscMax(stretch, length / height);
    }
    sizes->least_width = PetscMin(sizes->least_width, sqrt(least_height));
    sizes->mean_stretch += sqrt(stretch);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeasureCells(Mesh mesh, CellSizes *sizes) {
  CellSizes own = {.least_width = INFINITY};

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) PetscCall(IncludeBlock(&mesh->blocks[b], &own));
  own.mean_stretch /= (double)mesh->global_cells;
  PetscCallMPI(MPI_Allreduce(&own.least_width, &sizes->least_width, 1, MPI_DOUBLE, MPI_MIN, mesh->comm));
  PetscCallMPI(MPI_Allreduce(&own.mean_stretch, &sizes->mean_stretch, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
