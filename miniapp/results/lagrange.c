#include "miniapp/results/lagrange.h"

// Nodes have whole coordinates from 0 to the degree.
typedef struct {
  int at[3];
} Node;

typedef struct {
  int count;
  Node nodes[MAX_LAGRANGE_NODES];
} Lattice;

// One of the n steps from a to b, taken `times` times from `start`.
static Node Step(Node start, Node a, Node b, int n, int times) {
  for (int d = 0; d < 3; d++) start.at[d] += times * (b.at[d] - a.at[d]) / n;
  return start;
}

// The nodes inside the segment, square or cube that vertex span[0] spans with the next `dim`, the first axis fastest.
static void AddGrid(Lattice *lattice, const Node vertices[], int dim, const int span[], int n) {
  for (int i = 0; i < PetscPowInt(n - 1, dim); i++) {
    Node node = vertices[span[0]];
    for (int a = 1, rest = i; a <= dim; a++, rest /= n - 1)
      node = Step(node, vertices[span[0]], vertices[span[a]], n, 1 + rest % (n - 1));
    lattice->nodes[lattice->count++] = node;
  }
}

// Replaces a simplex of n steps a side with the one that its inner nodes make up, and gives that one's steps.
static int Shrink(Node vertices[], int count, int n) {
  Node outer[4];
  if (n < count) return -1;
  memcpy(outer, vertices, count * sizeof *outer);
  for (int v = 0; v < count; v++)
    for (int w = 0; w < count; w++) vertices[v] = Step(vertices[v], outer[v], outer[w], n, 1);
  return n - count;
}

static const int simplex_edges[][2] = {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}};

static void AddSimplexFrame(Lattice *lattice, const Node vertices[], int count, int n) {
  for (int v = 0; v < (n ? count : 1); v++) lattice->nodes[lattice->count++] = vertices[v];
  for (int e = 0; e < count * (count - 1) / 2; e++) AddGrid(lattice, vertices, 1, simplex_edges[e], n);
}

// A simplex lists its nodes in shells, from the outside in.
static void AddTriangle(Lattice *lattice, Node vertices[3], int n) {
  for (; n >= 0; n = Shrink(vertices, 3, n)) AddSimplexFrame(lattice, vertices, 3, n);
}

static void AddTet(Lattice *lattice, Node vertices[4], int n) {
  static const int faces[][3] = {{0, 1, 3}, {2, 3, 1}, {0, 3, 2}, {0, 2, 1}};
  for (; n >= 0; n = Shrink(vertices, 4, n)) {
    AddSimplexFrame(lattice, vertices, 4, n);
    for (int f = 0; f < 4; f++) {
      Node face[] = {vertices[faces[f][0]], vertices[faces[f][1]], vertices[faces[f][2]]};
      AddTriangle(lattice, face, Shrink(face, 3, n));
    }
  }
}

// Spans in the reference cell's vertex numbers, as {dim, origin, the end of each axis}. A dim of -1 ends a list.
typedef int Span[5];
// clang-format off
static const Span quad_spans[] = {
  {0, 0}, {0, 1}, {0, 3}, {0, 2}, {1, 0, 1}, {1, 1, 3}, {1, 2, 3}, {1, 0, 2}, {2, 0, 1, 2}, {-1}};
static const Span hex_spans[] = {
  {0, 0}, {0, 1}, {0, 3}, {0, 2}, {0, 4}, {0, 5}, {0, 7}, {0, 6},
  {1, 0, 1}, {1, 1, 3}, {1, 2, 3}, {1, 0, 2}, {1, 4, 5}, {1, 5, 7}, {1, 6, 7}, {1, 4, 6},
  {1, 0, 4}, {1, 1, 5}, {1, 2, 6}, {1, 3, 7},
  {2, 0, 2, 4}, {2, 1, 3, 5}, {2, 0, 1, 4}, {2, 2, 3, 6}, {2, 0, 1, 2}, {2, 4, 5, 6}, {3, 0, 1, 2, 4}, {-1}};
static const Span prism_edges[] = {
  {0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5},
  {1, 0, 1}, {1, 1, 2}, {1, 2, 0}, {1, 3, 4}, {1, 4, 5}, {1, 5, 3}, {1, 0, 3}, {1, 1, 4}, {1, 2, 5}, {-1}};
static const Span prism_quads[] = {{2, 0, 1, 3}, {2, 1, 2, 4}, {2, 2, 0, 5}, {-1}};
// clang-format on

static void AddSpans(Lattice *lattice, const Node vertices[], const Span spans[], int n) {
  for (; (*spans)[0] >= 0; spans++) AddGrid(lattice, vertices, (*spans)[0], *spans + 1, n);
}

// Unlike a triangle's, these go row by row.
static void AddPrismLayer(Lattice *lattice, int k, int n) {
  for (int j = 1; j < n; j++)
    for (int i = 1; i + j < n; i++) lattice->nodes[lattice->count++] = (Node){{i, j, k}};
}

static void AddPrism(Lattice *lattice, const Node vertices[], int n) {
  AddSpans(lattice, vertices, prism_edges, n);
  AddPrismLayer(lattice, 0, n);
  AddPrismLayer(lattice, n, n);
  AddSpans(lattice, vertices, prism_quads, n);
  for (int k = 1; k < n; k++) AddPrismLayer(lattice, k, n);
}

static int CountBefore(const Lattice *lattice, int i, int j, int k) {
  int count = 0;
  for (int n = 0; n < lattice->count; n++) {
    const int *at = lattice->nodes[n].at;
    count += at[2] != k ? at[2] < k : at[1] != j ? at[1] < j : at[0] < i;
  }
  return count;
}

void LagrangeCellMake(CurlewShape shape, int degree, LagrangeCell *cell) {
  static const uint8_t types[CURLEW_NUM_SHAPES] = {
      [CURLEW_TRIANGLE] = 69, [CURLEW_QUAD] = 70, [CURLEW_TET] = 71, [CURLEW_HEX] = 72, [CURLEW_PRISM] = 73};
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const int dim = reference->dim;
  Node vertices[CURLEW_MAX_VERTICES] = {{{0}}};
  Lattice lattice = {.count = 0};

  for (int v = 0; v < reference->vertices; v++)
    for (int d = 0; d < dim; d++) vertices[v].at[d] = reference->coordinates[v][d] > 0 ? degree : 0;
  if (shape == CURLEW_TRIANGLE) AddTriangle(&lattice, vertices, degree);
  if (shape == CURLEW_TET) AddTet(&lattice, vertices, degree);
  if (shape == CURLEW_PRISM) AddPrism(&lattice, vertices, degree);
  if (reference->tensor) AddSpans(&lattice, vertices, dim == 2 ? quad_spans : hex_spans, degree);

  cell->type = types[shape];
  cell->degree = degree;
  cell->count = lattice.count;
  for (int i = 0; i < lattice.count; i++) {
    const int *at = lattice.nodes[i].at;
    const int place = CountBefore(&lattice, at[0], at[1], at[2]);
    cell->order[0][i] = place;
    cell->order[1][i] = CountBefore(&lattice, at[1], at[0], at[2]);
    for (int d = 0; d < dim; d++) cell->points[place * dim + d] = 2.0 * at[d] / degree - 1;
  }
}
