#include "miniapp/solver/sampler.h"

#include <petscblaslapack.h>

enum { SAMPLES_A_RUN = 4096, LEAST_CELLS_A_RUN = 32 };  // few enough for the cache, and enough for BLAS

// What the unknown at entry k + shift of the indices adds to the cell's unknown k.
static inline double Share(const CurlewIndices *indices, size_t k, int shift) {
  if (indices->tridiagonal) return indices->tridiagonal[3 * k + 1 + shift];
  return indices->flips && indices->flips[k] ? -1 : 1;
}

// to = E from, or to += E^T from.
static PetscErrorCode Restrict(Space space, int block, PetscInt count, const int32_t cells[], bool transpose,
                               const double from[], double to[]) {
  CurlewLayout layout;
  CurlewIndices indices;

  PetscFunctionBeginUser;
  PetscCall(SpaceCreateIndicesOfCells(space, block, count, cells, &layout, &indices));
  const int reach = indices.tridiagonal != NULL;
  const size_t nodes = layout.nodes, components = layout.components;
  if (!transpose) PetscCall(PetscArrayzero(to, count * components * nodes));
  for (size_t row = 0; row < count * components; row++) {
    const size_t first = row / components * nodes, component = row % components;
    for (size_t i = 0; i < nodes; i++) {
      for (int shift = -reach; shift <= reach; shift++) {
        const double share = Share(&indices, first + i, shift);
        if (share == 0) continue;
        const size_t shared = indices.offsets[first + i + shift] + component, own = row * nodes + i;
        to[transpose ? shared : own] += share * from[transpose ? own : shared];
      }
    }
  }
  PetscCall(PetscFree(indices.offsets));
  PetscCall(PetscFree(indices.flips));
  PetscCall(PetscFree(indices.tridiagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GatherCells(Space space, int block, PetscInt count, const int32_t cells[], const double local[],
                           double unknowns[]) {
  return Restrict(space, block, count, cells, false, local, unknowns);
}

static PetscErrorCode TabulationCreate(Sampler sampler, CurlewElement element, int components, Tabulation *made) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  const size_t size = info->size, rows = (size_t)(info->value_size + info->derivative_size) * sampler->points;
  const size_t columns = (size_t)sampler->capacity * components;

  PetscFunctionBeginUser;
  *made = (Tabulation){.element = element, .size = (int)size, .rows = (int)rows, .components = components};
  PetscCall(PetscMalloc3(rows * size, &made->table, columns * size, &made->at_nodes, columns * rows, &made->at_points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the nodes to the points, or back by the transpose.
static PetscErrorCode Multiply(const Tabulation *t, PetscInt cells, bool transpose) {
  const PetscBLASInt size = t->size, rows = t->rows, columns = (PetscBLASInt)(cells * t->components);
  const PetscBLASInt *in = transpose ? &rows : &size, *out = transpose ? &size : &rows;
  const double one = 1, zero = 0;

  PetscFunctionBeginUser;
  PetscCallBLAS("BLASgemm", BLASgemm_(transpose ? "N" : "T", "N", out, &columns, in, &one, t->table, &size,
                                      transpose ? t->at_points : t->at_nodes, in, &zero,
                                      transpose ? t->at_nodes : t->at_points, out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerCreate(Space space, int block, int points, PetscInt cells, Sampler *created) {
  const CellBlock *source = &space->mesh->blocks[block];
  CurlewElement geometry;
  Sampler sampler;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&sampler));
  *created = sampler;
  *sampler = (struct Sampler){.space = space, .block = block, .points = points};
  sampler->capacity = PetscMin(cells, PetscMax(SAMPLES_A_RUN / points, LEAST_CELLS_A_RUN));
  PetscCall(PetscCalloc1((size_t)sampler->capacity * points, &sampler->samples));
  PetscCall(CurlewElementCreate(source->shape, CURLEW_H1, source->geometry_degree, &geometry));
  PetscCall(TabulationCreate(sampler, geometry, space->mesh->dim, &sampler->geometry));
  PetscCall(TabulationCreate(sampler, space->elements[block], space->components, &sampler->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerDestroy(Sampler *sampler) {
  Tabulation *both[] = {&(*sampler)->geometry, &(*sampler)->solution};

  PetscFunctionBeginUser;
  for (int i = 0; i < 2; i++) PetscCall(PetscFree3(both[i]->table, both[i]->at_nodes, both[i]->at_points));
  PetscCall(CurlewElementDestroy(&(*sampler)->geometry.element));
  PetscCall(PetscFree((*sampler)->samples));
  PetscCall(PetscFree(*sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerSetPoints(Sampler sampler, const double reference[]) {
  const Tabulation *both[] = {&sampler->geometry, &sampler->solution};

  PetscFunctionBeginUser;
  for (int i = 0; i < 2; i++) {
    const Tabulation *t = both[i];
    const size_t values = (size_t)CurlewElementGetInfo(t->element)->value_size * sampler->points * t->size;
    PetscCall(CurlewElementTabulate(t->element, sampler->points, reference, t->table, t->table + values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void Cross(const double a[3], const double b[3], double product[3]) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

static inline void InvertJacobian(Sample *sample) {
  Cross(sample->tangents[1], sample->tangents[2], sample->gradients[0]);
  Cross(sample->tangents[2], sample->tangents[0], sample->gradients[1]);
  Cross(sample->tangents[0], sample->tangents[1], sample->gradients[2]);
  sample->determinant = Dot3(sample->tangents[0], sample->gradients[0]);
  const double inverse = 1 / sample->determinant;
  for (int a = 0; a < 3; a++)
    for (int d = 0; d < 3; d++) sample->gradients[a][d] *= inverse;
}

// Relative to each cell's first node, so that a cell far from the origin keeps its digits.
static PetscErrorCode MapPoints(Sampler sampler, PetscInt count, const int32_t cells[]) {
  const Tabulation *t = &sampler->geometry;
  const size_t dim = t->components, size = t->size, points = sampler->points;
  const double *all_nodes = sampler->space->mesh->blocks[sampler->block].nodes;

  PetscFunctionBeginUser;
  for (PetscInt c = 0; c < count; c++) {
    const double *nodes = &all_nodes[cells[c] * size * dim];
    for (size_t d = 0; d < dim; d++)
      for (size_t n = 0; n < size; n++) t->at_nodes[(c * dim + d) * size + n] = nodes[n * dim + d] - nodes[d];
  }
  PetscCall(Multiply(t, count, false));
  for (PetscInt c = 0; c < count; c++) {
    for (size_t p = 0; p < points; p++) {
      Sample *sample = &sampler->samples[c * points + p];
      sample->tangents[2][2] = 1;
      for (size_t d = 0; d < dim; d++) {
        const double *row = &t->at_points[(c * dim + d) * t->rows + p];
        sample->x[d] = all_nodes[cells[c] * size * dim + d] + row[0];
        for (size_t a = 0; a < dim; a++) sample->tangents[a][d] = row[(1 + a) * points];
      }
      InvertJacobian(sample);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The vector that has these coefficients, `stride` apart, in a basis.
static inline void Combine(double basis[3][3], int dim, const double coefficients[], size_t stride, double scale,
                           double vector[3]) {
  const double a = coefficients[0], b = coefficients[stride], c = dim == 3 ? coefficients[2 * stride] : 0;
  for (int d = 0; d < 3; d++) vector[d] = scale * (a * basis[0][d] + b * basis[1][d] + c * basis[2][d]);
}

// From the reference values and derivatives of one component.
static inline void PushForward(Space space, size_t component, const double row[], size_t stride, Sample *sample) {
  const int dim = space->mesh->dim;
  if (space->family == CURLEW_H1) {
    sample->u[component] = row[0];
    Combine(sample->gradients, dim, row + stride, stride, 1, &sample->du[3 * component]);
    return;
  }
  Combine(sample->gradients, dim, row, stride, 1, sample->u);
  if (dim == 2) sample->du[0] = row[2 * stride] / sample->determinant;
  if (dim == 3) Combine(sample->tangents, dim, row + 3 * stride, stride, 1 / sample->determinant, sample->du);
}

PetscErrorCode SamplerRun(Sampler sampler, PetscInt count, const int32_t cells[], const double local[]) {
  const Tabulation *t = &sampler->solution;
  const size_t points = sampler->points, components = t->components;

  PetscFunctionBeginUser;
  PetscCall(MapPoints(sampler, count, cells));
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GatherCells(sampler->space, sampler->block, count, cells, local, t->at_nodes));
  PetscCall(Multiply(t, count, false));
  for (size_t row = 0; row < count * components; row++) {
    Sample *samples = &sampler->samples[row / components * points];
    const size_t component = row % components;
    for (size_t p = 0; p < points; p++)
      PushForward(sampler->space, component, &t->at_points[row * t->rows + p], points, &samples[p]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerAddTranspose(Sampler sampler, PetscInt count, const int32_t cells[], double local[]) {
  const Tabulation *t = &sampler->solution;
  const size_t points = sampler->points, components = t->components;
  const size_t value_size = CurlewElementGetInfo(t->element)->value_size;

  PetscFunctionBeginUser;
  PetscCall(PetscArrayzero(t->at_points, count * components * t->rows));
  for (size_t row = 0; row < count * components; row++) {
    for (size_t p = 0; p < points; p++) {
      const Sample *sample = &sampler->samples[row / components * points + p];
      for (size_t a = 0; a < value_size; a++) {
        t->at_points[row * t->rows + a * points + p] =
            sampler->space->family == CURLEW_H1 ? sample->u[row % components] : Dot3(sample->gradients[a], sample->u);
      }
    }
  }
  PetscCall(Multiply(t, count, true));
  PetscCall(Restrict(sampler->space, sampler->block, count, cells, true, t->at_nodes, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
