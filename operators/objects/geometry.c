#include "objects/geometry.h"

#include <float.h>

// The affine map that agrees with a cell's own at the reference centroid.
typedef struct {
  int dim, nodes;
  const double *reference_nodes;
  double centroid[3], *values, *derivatives;
} AffineFit;

// Whether the cell is that map, up to the rounding of its coordinates.
static PetscBool FitCell(const AffineFit *fit, const double nodes[], double tangents[], double origin[]) {
  const int dim = fit->dim;
  double magnitude = 0, misfit = 0;

  for (int c = 0; c < dim; c++) {
    // Relative to the first node, so that a cell far from the origin keeps its digits.
    double shift = 0;
    for (int n = 1; n < fit->nodes; n++) shift += fit->values[n] * (nodes[n * dim + c] - nodes[c]);
    for (int a = 0; a < dim; a++) {
      double slope = 0;
      for (int n = 1; n < fit->nodes; n++)
        slope += fit->derivatives[a * fit->nodes + n] * (nodes[n * dim + c] - nodes[c]);
      tangents[a * dim + c] = slope;
      shift -= slope * fit->centroid[a];
    }
    origin[c] = nodes[c] + shift;
    for (int n = 0; n < fit->nodes && fit->nodes > dim + 1; n++) {
      double error = nodes[c] - nodes[n * dim + c] + shift;
      for (int a = 0; a < dim; a++) error += tangents[a * dim + c] * fit->reference_nodes[n * dim + a];
      misfit = PetscMax(misfit, fabs(error));
      magnitude = PetscMax(magnitude, fabs(nodes[n * dim + c]));
    }
  }
  return misfit <= 4 * DBL_EPSILON * magnitude;
}

static PetscErrorCode StoreIfAffine(CurlewGeometry geometry, const double nodes[]) {
  const CurlewElementInfo *info = CurlewElementGetInfo(geometry->element);
  const CurlewReferenceCell *cell = CurlewShapeGetCell(info->shape);
  const size_t dim = (size_t)info->dim, cells = (size_t)geometry->cells;
  AffineFit fit = {.dim = info->dim, .nodes = info->size};
  double *tangents, *origins;

  PetscFunctionBeginUser;
  for (int v = 0; v < cell->vertices; v++)
    for (size_t a = 0; a < dim; a++) fit.centroid[a] += cell->coordinates[v][a] / cell->vertices;
  PetscCall(PetscMalloc2(info->size, &fit.values, dim * info->size, &fit.derivatives));
  PetscCall(CurlewElementTabulate(geometry->element, 1, fit.centroid, fit.values, fit.derivatives));
  PetscCall(CurlewElementGetNodes(geometry->element, &fit.reference_nodes));
  PetscCall(PetscMalloc1(cells * dim * dim, &tangents));
  PetscCall(PetscMalloc1(cells * dim, &origins));
  geometry->affine = PETSC_TRUE;
  for (size_t c = 0; c < cells && geometry->affine; c++)
    geometry->affine = FitCell(&fit, nodes + c * info->size * dim, tangents + c * dim * dim, origins + c * dim);
  PetscCall(PetscFree2(fit.values, fit.derivatives));
  if (geometry->affine) {
    PetscCall(MoveToBackend(geometry->backend, tangents, cells * dim * dim * sizeof(double), &geometry->data));
    PetscCall(MoveToBackend(geometry->backend, origins, cells * dim * sizeof(double), &geometry->origins));
  } else {
    PetscCall(PetscFree(tangents));
    PetscCall(PetscFree(origins));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Values at the nodes become monomial coefficients, in place: divided differences, then Newton's form multiplied out.
static void LineToMonomials(int n, const double at[], double line[], ptrdiff_t stride) {
  for (int k = 1; k < n; k++)
    for (int i = n - 1; i >= k; i--)
      line[i * stride] = (line[i * stride] - line[(i - 1) * stride]) / (at[i] - at[i - k]);
  for (int k = n - 2; k >= 0; k--)
    for (int i = k; i < n - 1; i++) line[i * stride] -= at[k] * line[(i + 1) * stride];
}

static void CellToMonomials(int size, const CurlewQuadrature *line, double values[]) {
  const int n = line->size;
  const double first = values[0];
  for (int i = 0; i < size; i++) values[i] -= first;
  for (int stride = 1; stride < size; stride *= n)
    for (int outer = 0; outer < size; outer += stride * n)
      for (int inner = 0; inner < stride; inner++) LineToMonomials(n, line->points, values + outer + inner, stride);
  values[0] += first;
}

static PetscErrorCode StoreCurved(CurlewGeometry geometry, const double nodes[]) {
  const CurlewElementInfo *info = CurlewElementGetInfo(geometry->element);
  const size_t dim = (size_t)info->dim, size = (size_t)info->size, total = geometry->cells * dim * size;
  CurlewQuadrature line;
  double *data;

  PetscFunctionBeginUser;
  PetscCall(CurlewQuadratureCreate(CURLEW_SEGMENT, CURLEW_LOBATTO, info->degree + 1, &line));
  PetscCall(PetscMalloc1(total, &data));
  for (size_t cell = 0; cell < (size_t)geometry->cells; cell++)
    for (size_t c = 0; c < dim; c++) {
      double *coordinate = data + (cell * dim + c) * size;
      for (size_t n = 0; n < size; n++) coordinate[n] = nodes[(cell * size + n) * dim + c];
      if (CurlewShapeGetCell(info->shape)->tensor) CellToMonomials(info->size, &line, coordinate);
    }
  PetscCall(CurlewQuadratureDestroy(&line));
  PetscCall(MoveToBackend(geometry->backend, data, total * sizeof *data, &geometry->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewGeometryCreate(CurlewBackend backend, CurlewShape shape, int degree, PetscInt cells,
                                    const double nodes[], CurlewGeometry *geometry) {
  CurlewElement element;

  PetscFunctionBeginUser;
  PetscCheck(cells >= 0 && (nodes || !cells), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The cells' nodes are missing");
  PetscCall(CurlewElementCreate(shape, CURLEW_H1, degree, &element));
  PetscCall(PetscNew(geometry));
  **geometry = (struct CurlewGeometry){.references = 1, .backend = backend, .element = element, .cells = cells};
  PetscCall(StoreIfAffine(*geometry, nodes));
  if (!(*geometry)->affine) PetscCall(StoreCurved(*geometry, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewGeometryCreateOnFacets(CurlewBackend backend, CurlewShape shape, int degree, PetscInt cells,
                                            const double nodes[], const double normal[], CurlewGeometry *geometry) {
  PetscFunctionBeginUser;
  PetscCall(CurlewGeometryCreate(backend, shape, degree, cells, nodes, geometry));
  (*geometry)->on_facets = PETSC_TRUE;
  PetscCall(PetscArraycpy((*geometry)->normal, normal, CurlewShapeGetCell(shape)->dim));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewGeometryDestroy(CurlewGeometry *handle) {
  CurlewGeometry geometry = *handle;

  PetscFunctionBeginUser;
  ReleaseOrReturn(handle, geometry);
  PetscCall(CurlewElementDestroy(&geometry->element));
  PetscCall(CurlewFree(geometry->backend, &geometry->data));
  PetscCall(CurlewFree(geometry->backend, &geometry->origins));
  PetscCall(CurlewFree(geometry->backend, &geometry->single_data));
  PetscCall(CurlewFree(geometry->backend, &geometry->single_origins));
  PetscCall(PetscFree(geometry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyAsFloats(CurlewBackend backend, const double from[], size_t count, float **to) {
  enum { CHUNK = 1 << 17 };
  double *doubles;
  float *floats;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(CHUNK, &doubles, CHUNK, &floats));
  PetscCall(CurlewAllocate(backend, count * sizeof *floats, to));
  for (size_t first = 0; first < count; first += CHUNK) {
    const size_t size = PetscMin((size_t)CHUNK, count - first);
    PetscCall(CurlewCopy(backend, doubles, from + first, size * sizeof *doubles));
    for (size_t i = 0; i < size; i++) floats[i] = (float)doubles[i];
    PetscCall(CurlewCopy(backend, *to + first, floats, size * sizeof *floats));
  }
  PetscCall(PetscFree2(doubles, floats));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GeometryGetData(CurlewGeometry geometry, size_t real_bytes, const void **data, const void **origins) {
  const CurlewElementInfo *info = CurlewElementGetInfo(geometry->element);
  const size_t coordinates = (size_t)geometry->cells * info->dim;
  const PetscBool single = real_bytes == sizeof(float);

  PetscFunctionBeginUser;
  if (single && !geometry->single_data) {
    PetscCall(CopyAsFloats(geometry->backend, geometry->data, coordinates * (geometry->affine ? info->dim : info->size),
                           &geometry->single_data));
    if (geometry->affine)
      PetscCall(CopyAsFloats(geometry->backend, geometry->origins, coordinates, &geometry->single_origins));
  }
  *data = single ? (void *)geometry->single_data : geometry->data;
  *origins = single ? (void *)geometry->single_origins : geometry->origins;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The monomial numbered `n`, differentiated along one axis, or along none if that is -1.
static double Monomial(const CurlewElementInfo *info, int n, const double point[], int axis) {
  double product = 1;
  for (int a = 0; a < info->dim; a++, n /= info->degree + 1) {
    const int power = n % (info->degree + 1);
    product *= a != axis ? pow(point[a], power) : power ? power * pow(point[a], power - 1) : 0;
  }
  return product;
}

PetscErrorCode GeometryTabulate(CurlewGeometry geometry, const CurlewQuadrature *at, double values[],
                                double derivatives[]) {
  const CurlewElementInfo *info = CurlewElementGetInfo(geometry->element);

  PetscFunctionBeginUser;
  if (!CurlewShapeGetCell(info->shape)->tensor) {
    PetscCall(CurlewElementTabulate(geometry->element, at->size, at->points, values, derivatives));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (int axis = -1; axis < info->dim; axis++) {
    double *table = axis < 0 ? values : derivatives + (size_t)axis * at->size * info->size;
    for (size_t q = 0; q < (size_t)at->size; q++)
      for (int n = 0; n < info->size; n++) *table++ = Monomial(info, n, at->points + q * info->dim, axis);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
