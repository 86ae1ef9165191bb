#include "forms/sampler.h"

#include <omp.h>

#include "runtime/threads.h"

enum { SAMPLES_A_RUN = 1000, LEAST_CELLS_A_RUN = 16 };  // few enough for the cache, and enough for BLAS

PetscErrorCode SamplerCreate(Discretization discretization, int block, int points, PetscInt cells, Sampler *created) {
  Space space = discretization->space;
  const CellBlock *source = &space->mesh->blocks[block];
  CurlewElement geometry;
  Sampler sampler;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&sampler));
  *created = sampler;
  *sampler = (struct Sampler){discretization, space, CurlewFamilyGetInfo(space->family)->map, block, .points = points};
  sampler->run = PetscClipInterval(cells, 1, PetscMax(SAMPLES_A_RUN / points, LEAST_CELLS_A_RUN));
  PetscCall(PetscCalloc1((size_t)HostThreads() * sampler->run * points, &sampler->samples));
  PetscCall(CurlewElementCreate(source->shape, CURLEW_H1, source->geometry_degree, &geometry));
  PetscCall(TabulationCreate(geometry, points, (size_t)sampler->run * space->mesh->dim, &sampler->geometry));
  PetscCall(
      TabulationCreate(space->elements[block], points, (size_t)sampler->run * space->components, &sampler->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerDestroy(Sampler *sampler) {
  PetscFunctionBeginUser;
  PetscCall(TabulationDestroy(&(*sampler)->geometry));
  PetscCall(TabulationDestroy(&(*sampler)->solution));
  PetscCall(CurlewElementDestroy(&(*sampler)->geometry.element));
  PetscCall(PetscFree((*sampler)->samples));
  PetscCall(PetscFree(*sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerSetPoints(Sampler sampler, const double reference[]) {
  PetscFunctionBeginUser;
  PetscCall(TabulationSetPoints(&sampler->geometry, reference));
  PetscCall(TabulationSetPoints(&sampler->solution, reference));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SamplerSetGrid(Sampler sampler, int line) {
  PetscFunctionBeginUser;
  PetscCall(TabulationSetGrid(&sampler->geometry, line));
  PetscCall(TabulationSetGrid(&sampler->solution, line));
  PetscFunctionReturn(PETSC_SUCCESS);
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
static void MapPoints(Sampler sampler, int thread, CellChoice cells, Sample samples[]) {
  const size_t dim = sampler->space->mesh->dim, size = sampler->geometry.size, points = sampler->points;
  const size_t columns = cells.count * dim;
  const TabulationRoom room = TabulationGetRoom(&sampler->geometry, thread, columns);
  const double *all_nodes = sampler->space->mesh->blocks[sampler->block].nodes;

  for (PetscInt c = 0; c < cells.count; c++) {
    const double *nodes = &all_nodes[ChosenCell(cells, c) * size * dim];
    for (size_t d = 0; d < dim; d++)
      for (size_t n = 0; n < size; n++) room.at_nodes[n * columns + c * dim + d] = nodes[n * dim + d] - nodes[d];
  }
  TabulationApply(&sampler->geometry, &room);
  for (PetscInt c = 0; c < cells.count; c++) {
    const double *origin = &all_nodes[ChosenCell(cells, c) * size * dim];
    for (size_t p = 0; p < points; p++) {
      Sample *sample = &samples[c * points + p];
      sample->tangents[2][2] = 1;
      for (size_t d = 0; d < dim; d++) {
        const double *entries = &room.at_points[p * columns + c * dim + d];
        sample->x[d] = origin[d] + entries[0];
        for (size_t a = 0; a < dim; a++) sample->tangents[a][d] = entries[(1 + a) * points * columns];
      }
      InvertJacobian(sample);
    }
  }
}

// The vector that has these coefficients, `stride` apart, in a basis.
static inline void Combine(double basis[3][3], int dim, const double coefficients[], size_t stride, double scale,
                           double vector[3]) {
  const double a = coefficients[0], b = coefficients[stride], c = dim == 3 ? coefficients[2 * stride] : 0;
  for (int d = 0; d < 3; d++) vector[d] = scale * (a * basis[0][d] + b * basis[1][d] + c * basis[2][d]);
}

// From the reference values and derivatives of one component.
static inline void PushForward(Sampler sampler, size_t component, const double entries[], size_t stride,
                               Sample *sample) {
  const int dim = sampler->space->mesh->dim;
  if (sampler->map == CURLEW_IDENTITY) {
    sample->u[component] = entries[0];
    Combine(sample->gradients, dim, entries + stride, stride, 1, &sample->du[3 * component]);
    return;
  }
  Combine(sample->gradients, dim, entries, stride, 1, sample->u);
  if (dim == 2) sample->du[0] = entries[2 * stride] / sample->determinant;
  if (dim == 3) Combine(sample->tangents, dim, entries + 3 * stride, stride, 1 / sample->determinant, sample->du);
}

static void EvaluateSolution(Sampler sampler, int thread, PetscInt count, const double unknowns[], Sample samples[]) {
  const size_t points = sampler->points, components = sampler->space->components, columns = count * components;
  const size_t size = sampler->solution.size;
  const TabulationRoom room = TabulationGetRoom(&sampler->solution, thread, columns);

  for (size_t column = 0; column < columns; column++)
    for (size_t n = 0; n < size; n++) room.at_nodes[n * columns + column] = unknowns[column * size + n];
  TabulationApply(&sampler->solution, &room);
  for (size_t column = 0; column < columns; column++) {
    Sample *of_cell = &samples[column / components * points];
    const size_t component = column % components;
    for (size_t p = 0; p < points; p++)
      PushForward(sampler, component, &room.at_points[p * columns + column], points * columns, &of_cell[p]);
  }
}

PetscErrorCode SamplerVisit(Sampler sampler, CellChoice cells, Vec local, SampleTaker *take, void *context) {
  const PetscCount size = (PetscCount)sampler->space->components * sampler->solution.size;
  const PetscCount run = sampler->run, points = sampler->points;
  double *unknowns = NULL;

  PetscFunctionBeginUser;
  if (local) PetscCall(PetscMalloc1(cells.count * size, &unknowns));
  if (local) PetscCall(GatherCells(sampler->discretization, sampler->block, cells, local, unknowns));
  PARALLEL_TASKS(task, (cells.count + run - 1) / run) {
    const int thread = omp_get_thread_num();
    const PetscInt first = (PetscInt)(task * run);
    const CellChoice own = {(PetscInt)PetscMin(run, cells.count - first), PetscSafePointerPlusOffset(cells.list, first),
                            cells.first + first};
    Sample *samples = &sampler->samples[thread * run * points];

    MapPoints(sampler, thread, own, samples);
    if (unknowns) EvaluateSolution(sampler, thread, own.count, &unknowns[first * size], samples);
    for (PetscInt i = 0; i < own.count; i++) take(context, first + i, &samples[i * points]);
  }
  PetscCall(PetscFree(unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  int points;
  Sample *samples;
} SampleList;

static void CopySamples(void *context, PetscCount i, const Sample samples[]) {
  const SampleList *list = context;
  memcpy(&list->samples[i * list->points], samples, list->points * sizeof *samples);
}

PetscErrorCode SamplerRun(Sampler sampler, CellChoice cells, Vec local, Sample samples[]) {
  return SamplerVisit(sampler, cells, local, CopySamples, &(SampleList){sampler->points, samples});
}
