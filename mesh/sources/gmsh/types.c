// Gmsh's element types, and where their nodes lie.
#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/sources/source.h"

#include <petscblaslapack.h>  // must follow petscsys.h

enum { MAX_ORDER = 10, QUAD_8 = 16, HEX_20 = 17 };

// Nodes are equally spaced: first the vertices, then those inside each edge, each face and the element. Those inside
// a face or an element are ordered like a smaller one of the same shape.
typedef struct {
  int numbers[MAX_ORDER];  // by order
  int num_edges, edges[12][2];
  int num_faces, faces[6][4];
} Layout;

// clang-format off
static const Layout layouts[] = {
  [CURLEW_POINT] = {.numbers = {15}},
  [CURLEW_SEGMENT] = {.numbers = {1, 8, 26, 27, 28, 62, 63, 64, 65, 66}},
  [CURLEW_TRIANGLE] = {
    .numbers = {2, 9, 21, 23, 25, 42, 43, 44, 45, 46},
    .num_edges = 3, .edges = {{0, 1}, {1, 2}, {2, 0}}},
  [CURLEW_QUAD] = {
    .numbers = {3, 10, 36, 37, 38, 47, 48, 49, 50, 51},
    .num_edges = 4, .edges = {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
  [CURLEW_TET] = {
    .numbers = {4, 11, 29, 30, 31, 71, 72, 73, 74, 75},
    .num_edges = 6, .edges = {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}},
    .num_faces = 4, .faces = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {3, 1, 2}}},
  [CURLEW_HEX] = {
    .numbers = {5, 12, 92, 93, 94, 95, 96, 97, 98},
    .num_edges = 12,
    .edges = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}},
    .num_faces = 6, .faces = {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}},
};
// clang-format on

PetscErrorCode GmshTypeFind(int number, GmshType *type) {
  const bool prism =
      number == 6 || number == 13 || number == 18 || number == 90 || number == 91 || (number >= 106 && number <= 117);
  const bool pyramid = number == 7 || number == 14 || number == 19 || (number >= 118 && number <= 132);

  PetscFunctionBeginUser;
  if (prism || pyramid) PetscCall(RefuseShape(prism ? "prism" : "pyramid"));
  *type = (GmshType){0};
  if (number == QUAD_8) *type = (GmshType){number, CURLEW_QUAD, 2, 8};
  if (number == HEX_20) *type = (GmshType){number, CURLEW_HEX, 2, 20};
  for (CurlewShape shape = CURLEW_POINT; shape <= CURLEW_HEX; shape++) {
    for (int order = 1; order <= MAX_ORDER; order++) {
      if (layouts[shape].numbers[order - 1] == number)
        *type = (GmshType){number, shape, order, NodesPerCell(shape, order)};
    }
  }
  PetscCheck(type->number > 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Gmsh elements of type %d are not supported; above order 2, set Mesh.SecondOrderIncomplete = 0", number);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In steps between nodes.
typedef struct {
  int x[3];
} Site;

static Site Step(Site site, Site from, Site to, int order) {
  for (int d = 0; d < 3; d++) site.x[d] += (to.x[d] - from.x[d]) / order;
  return site;
}

static Site *PlaceAll(CurlewShape shape, int order, const Site corners[], Site *next);

static Site *PlaceInside(CurlewShape shape, int order, const Site corners[], Site *next) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const Layout *layout = &layouts[shape];
  const int inner_order = order - (reference->tensor ? 2 : reference->vertices);
  Site inner[CURLEW_MAX_VERTICES];

  if (order < 2 || inner_order < 0) return next;
  memcpy(inner, corners, sizeof(Site) * reference->vertices);
  for (int e = 0; e < layout->num_edges; e++) {
    const int a = layout->edges[e][0], b = layout->edges[e][1];
    inner[a] = Step(inner[a], corners[a], corners[b], order);
    inner[b] = Step(inner[b], corners[b], corners[a], order);
  }
  return PlaceAll(shape, inner_order, inner, next);
}

static Site *PlaceAll(CurlewShape shape, int order, const Site corners[], Site *next) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const Layout *layout = &layouts[shape];

  for (int v = 0; v < (order ? reference->vertices : 1); v++) *next++ = corners[v];
  for (int e = 0; e < layout->num_edges; e++) {
    const Site from = corners[layout->edges[e][0]], to = corners[layout->edges[e][1]];
    for (int i = 1; i < order; i++, next++) *next = Step(i == 1 ? from : next[-1], from, to, order);
  }
  for (int f = 0; f < layout->num_faces; f++) {
    Site face[4];
    for (int v = 0; v < 4; v++) face[v] = corners[layout->faces[f][v]];
    next = PlaceInside(reference->tensor ? CURLEW_QUAD : CURLEW_TRIANGLE, order, face, next);
  }
  return PlaceInside(shape, order, corners, next);
}

// The nodes of the complete element on the reference cell, as [node][dim].
static PetscErrorCode GetNodes(GmshType type, double points[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(type.shape);
  const int dim = reference->dim, size = NodesPerCell(type.shape, type.order);
  Site corners[CURLEW_MAX_VERTICES] = {0}, *sites;

  PetscFunctionBeginUser;
  for (int v = 0; v < reference->vertices; v++) {
    for (int d = 0; d < dim; d++)
      corners[CyclicVertex(type.shape, v)].x[d] = reference->coordinates[v][d] > 0 ? type.order : 0;
  }
  PetscCall(PetscCalloc1(size, &sites));
  PlaceAll(type.shape, type.order, corners, sites);
  for (int n = 0; n < size; n++) {
    for (int d = 0; d < dim; d++) points[n * dim + d] = 2.0 * sites[n].x[d] / type.order - 1;
  }
  PetscCall(PetscFree(sites));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The quadratic serendipity function of a node at a vertex or amid an edge.
static double Serendipity(int dim, const double node[], const double x[]) {
  double product = 1, vertex_factor = 1 - dim;
  bool vertex = true;

  for (int d = 0; d < dim; d++) {
    product *= node[d] == 0 ? 1 - x[d] * x[d] : (1 + node[d] * x[d]) / 2;
    vertex_factor += node[d] * x[d];
    vertex &= node[d] != 0;
  }
  return vertex ? product * vertex_factor : product;
}

static PetscErrorCode Invert(PetscBLASInt size, double matrix[]) {
  PetscBLASInt *pivots, info;
  double *work;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(size, &pivots, size, &work));
  PetscCallBLAS("LAPACKgetrf", LAPACKgetrf_(&size, &size, matrix, &size, pivots, &info));
  if (info == 0) PetscCallBLAS("LAPACKgetri", LAPACKgetri_(&size, matrix, &size, pivots, work, &size, &info));
  PetscCall(PetscFree2(pivots, work));
  PetscCheck(info == 0, PETSC_COMM_SELF, PETSC_ERR_LIB, "Gmsh's nodes do not determine a polynomial");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GmshTypeCreateMap(GmshType type, NodeMap *map) {
  const int dim = CurlewShapeGetCell(type.shape)->dim, size = NodesPerCell(type.shape, type.order);
  double *points, *matrix;
  CurlewElement element;
  const double *nodes;

  PetscFunctionBeginUser;
  PetscCall(CurlewElementCreate(type.shape, CURLEW_H1, type.order, &element));
  PetscCall(CurlewElementGetNodes(element, &nodes));
  PetscCall(PetscCalloc2((size_t)size * dim, &points, (size_t)size * size, &matrix));
  PetscCall(GetNodes(type, points));
  if (type.nodes == size) {
    PetscCall(CurlewElementTabulate(element, size, points, matrix, NULL));
    PetscCall(Invert(size, matrix));
  } else {
    for (int i = 0; i < size * type.nodes; i++) {
      matrix[i] = Serendipity(dim, &points[i % type.nodes * dim], &nodes[i / type.nodes * dim]);
    }
  }
  PetscCall(NodeMapCreate(size, type.nodes, matrix, map));
  PetscCall(PetscFree2(points, matrix));
  PetscCall(CurlewElementDestroy(&element));
  PetscFunctionReturn(PETSC_SUCCESS);
}
