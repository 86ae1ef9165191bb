// Where the unknowns inside an entity lie. Each set of nodes has all the symmetries of its shape.
#include <petscdt.h>

#include "internal.h"

static PetscErrorCode Allocate(int size, CurlewUnknowns *unknowns) {
  PetscFunctionBeginUser;
  unknowns->size = size;
  // One more, so that a vertex's node, which has no coordinates, has an address.
  PetscCall(PetscCalloc1((size_t)size * unknowns->dim + 1, &unknowns->nodes));
  PetscCall(PetscCalloc1(size, &unknowns->axes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Inner Lobatto nodes, but in H(curl) Gauss nodes along the unknown's own axis.
static PetscErrorCode PlaceProductNodes(CurlewElement element, CurlewUnknowns *unknowns) {
  const int dim = unknowns->dim, degree = element->info.degree;
  const bool oriented = element->family->oriented;
  int per_axis = 1;

  PetscFunctionBeginUser;
  for (int d = 0; d < dim; d++) per_axis *= oriented && d == 0 ? degree : degree - 1;
  PetscCall(Allocate(unknowns->samples * per_axis, unknowns));
  for (int i = 0; i < unknowns->size; i++) {
    unknowns->axes[i] = i / per_axis;
    for (int d = 0, rest = i % per_axis; d < dim; d++) {
      const bool along = oriented && d == unknowns->axes[i];
      const int size = along ? degree : degree - 1;
      unknowns->nodes[i * dim + d] = along ? element->gauss[rest % size] : element->lobatto[1 + rest % size];
      rest /= size;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The nodes of a segment for each degree up to some bound, on [0, 1].
typedef struct {
  double nodes[CURLEW_MAX_DEGREE + 1][CURLEW_MAX_DEGREE + 1];
} LineFamily;

// Isaac's recursive nodes: the barycentric coordinates of the node with this multi-index, on the part of the simplex
// that the set `vertices` spans, are a weighted mean of those on that part's facets.
static void Barycentric(const LineFamily *family, const PetscInt index[4], unsigned vertices, double coordinates[4]) {
  PetscInt degree = 0;
  double total = 0;

  for (int v = 0; v < 4; v++) {
    coordinates[v] = vertices == 1U << v;
    if (vertices >> v & 1) degree += index[v];
  }
  if (!(vertices & (vertices - 1))) return;
  for (int v = 0; v < 4; v++) {
    if (!(vertices >> v & 1)) continue;
    const double weight = family->nodes[degree][degree - index[v]];
    double on_facet[4];
    Barycentric(family, index, vertices & ~(1U << v), on_facet);
    for (int w = 0; w < 4; w++) coordinates[w] += weight * on_facet[w];
    total += weight;
  }
  for (int v = 0; v < 4; v++) coordinates[v] /= total;
}

// H1 has the inner nodes of the Lobatto family. H(curl) has all those of the Gauss family, for the degree of the
// polynomials that its moments test against, with an unknown for each axis at each.
static PetscErrorCode PlaceSimplexNodes(CurlewElement element, CurlewUnknowns *unknowns) {
  const int dim = unknowns->dim, inset = !element->family->oriented;
  const int sum = element->info.degree - dim - inset;
  LineFamily family = {0};
  PetscInt count = 0;

  PetscFunctionBeginUser;
  if (sum >= 0) PetscCall(PetscDTBinomialInt(sum + dim, dim, &count));
  PetscCall(Allocate((int)count * unknowns->samples, unknowns));
  for (int n = 0; count && n <= element->info.degree; n++) {
    PetscCall(LineRule(inset ? CURLEW_LOBATTO : CURLEW_GAUSS, n + 1, family.nodes[n], NULL));
    for (int i = 0; i <= n; i++) family.nodes[n][i] = (1 + family.nodes[n][i]) / 2;
  }
  for (int i = 0; i < unknowns->size; i++) {
    PetscInt index[4] = {0};
    double coordinates[4];
    PetscCall(PetscDTIndexToBary(dim + 1, sum, i / unknowns->samples, index));
    for (int v = 0; v <= dim; v++) index[v] += inset;
    Barycentric(&family, index, (2U << dim) - 1, coordinates);
    for (int d = 0; d < dim; d++) unknowns->nodes[i * dim + d] = 2 * coordinates[d + 1] - 1;
    unknowns->axes[i] = i % unknowns->samples;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlaceNodes(CurlewElement element, CurlewShape shape, CurlewUnknowns *unknowns) {
  return CurlewShapeGetCell(shape)->tensor ? PlaceProductNodes(element, unknowns)
                                           : PlaceSimplexNodes(element, unknowns);
}
