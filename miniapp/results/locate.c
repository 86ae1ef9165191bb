#include "miniapp/results/locate.h"

#include <math.h>

#include "operators/runtime/threads.h"

enum { CELLS_A_RUN = 256 };

// How far outside its reference cell a point may lie. A curved cell only approximates the surface that the user knows.
static const double rounding = 1e-9, straight_tolerance = 1e-6, curved_tolerance = 1e-3;

static double DistanceOutside(const CurlewReferenceCell *cell, const double point[3]) {
  const int simplex_axes = cell->tensor ? 0 : cell == CurlewShapeGetCell(CURLEW_TET) ? 3 : 2;
  double distance = 0, sum = 0;
  for (int d = 0; d < 3; d++) distance = fmax(distance, fabs(point[d]) - 1);
  for (int d = 0; d < simplex_axes; d++) sum += point[d] + 1;
  distance = fmax(distance, sum - 2);
  return distance < rounding ? 0 : distance;
}

// Newton's method from `reference`, with steps short enough not to leap to where the map folds.
static PetscErrorCode Invert(Sampler sampler, int32_t cell, const double x[3], double reference[3], double *outside) {
  const int max_steps = 30;
  const double longest_step = 0.5;
  const CurlewReferenceCell *shape = CurlewShapeGetCell(sampler->space->mesh->blocks[sampler->block].shape);

  PetscFunctionBeginUser;
  *outside = INFINITY;
  for (int n = 0; n < max_steps && DistanceOutside(shape, reference) < 1; n++) {
    double miss[3], step[3];
    Sample sample;
    PetscCall(SamplerSetPoints(sampler, reference));
    PetscCall(SamplerRun(sampler, (CellChoice){1, NULL, cell}, NULL, &sample));
    for (int d = 0; d < 3; d++) miss[d] = x[d] - sample.x[d];
    for (int a = 0; a < 3; a++) step[a] = Dot3(sample.gradients[a], miss);
    const double length = sqrt(Dot3(step, step));
    if (!isfinite(length)) break;
    for (int a = 0; a < 3; a++) reference[a] += step[a] * longest_step / fmax(length, longest_step);
    if (length > straight_tolerance) continue;
    *outside = DistanceOutside(shape, reference);
    break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the centroid, and in a cell that may be far from affine then from near each vertex.
static PetscErrorCode Search(Sampler sampler, int32_t cell, const double x[3], double best[3], double *least) {
  const CellBlock *block = &sampler->space->mesh->blocks[sampler->block];
  const CurlewReferenceCell *shape = CurlewShapeGetCell(block->shape);
  const bool affine = block->geometry_degree == 1 && shape->vertices == shape->dim + 1;
  double centroid[3] = {0};

  PetscFunctionBeginUser;
  *least = INFINITY;
  for (int v = 0; v < shape->vertices; v++)
    for (int d = 0; d < 3; d++) centroid[d] += shape->coordinates[v][d] / shape->vertices;
  for (int v = -1; v < (affine ? 0 : shape->vertices) && *least > 0; v++) {
    double reference[3], outside;
    for (int d = 0; d < 3; d++) reference[d] = v < 0 ? centroid[d] : (centroid[d] + 3 * shape->coordinates[v][d]) / 4;
    PetscCall(Invert(sampler, cell, x, reference, &outside));
    if (outside >= *least) continue;
    *least = outside;
    PetscCall(PetscArraycpy(best, reference, 3));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A curved cell bulges beyond its nodes.
static BoundingBox BoundCell(const CellBlock *block, size_t dim, size_t size, PetscCount cell) {
  const double *nodes = &block->nodes[cell * size * dim];
  BoundingBox bounds = {.lower = {0}};
  double width = 0;
  for (size_t d = 0; d < dim; d++) {
    bounds.lower[d] = bounds.upper[d] = nodes[d];
    for (size_t n = 1; n < size; n++) {
      bounds.lower[d] = PetscMin(bounds.lower[d], nodes[n * dim + d]);
      bounds.upper[d] = PetscMax(bounds.upper[d], nodes[n * dim + d]);
    }
    width = PetscMax(width, bounds.upper[d] - bounds.lower[d]);
  }
  const double margin = width * (block->geometry_degree > 1 ? 0.25 : straight_tolerance);
  for (size_t d = 0; d < dim; d++) {
    bounds.lower[d] -= margin;
    bounds.upper[d] += margin;
  }
  return bounds;
}

static bool Holds(const BoundingBox *bounds, const double x[3]) {
  for (int d = 0; d < 3; d++) {
    if (x[d] < bounds->lower[d] || x[d] > bounds->upper[d]) return false;
  }
  return true;
}

// Flags the cells whose bounds hold some point. A run of them lies close together, and so rules out most points at
// once.
static void FlagRun(Sampler sampler, PetscCount first, int count, const Location locations[], bool flags[]) {
  const CellBlock *block = &sampler->space->mesh->blocks[sampler->block];
  const int cells = (int)PetscMin(CELLS_A_RUN, block->cells - first);
  BoundingBox bounds[CELLS_A_RUN], all = BoundsCreateEmpty();

  for (int c = 0; c < cells; c++) {
    bounds[c] = BoundCell(block, sampler->space->mesh->dim, sampler->geometry.size, first + c);
    BoundsMerge(&all, &bounds[c]);
  }
  for (int i = 0; i < count; i++) {
    if (!Holds(&all, locations[i].x)) continue;
    for (int c = 0; c < cells; c++) flags[first + c] |= Holds(&bounds[c], locations[i].x);
  }
}

// Of the cells that claim a point, the nearest holds, and of equals the one with the lowest id.
static PetscErrorCode SearchBlock(Discretization discretization, int b, int count, Location locations[]) {
  Mesh mesh = discretization->space->mesh;
  const CellBlock *block = &mesh->blocks[b];
  const double tolerance = block->geometry_degree > 1 ? curved_tolerance : straight_tolerance;
  Sampler sampler;
  bool *flags;

  PetscFunctionBeginUser;
  PetscCall(SamplerCreate(discretization, b, 1, 1, &sampler));
  PetscCall(PetscCalloc1(block->cells, &flags));
  PARALLEL_TASKS(run, ((PetscCount)block->cells + CELLS_A_RUN - 1) / CELLS_A_RUN)
    FlagRun(sampler, run * CELLS_A_RUN, count, locations, flags);
  for (const bool *flag = flags; (flag = memchr(flag, true, flags + block->cells - flag)); flag++) {
    const int32_t cell = (int32_t)(flag - flags);
    const BoundingBox bounds = BoundCell(block, mesh->dim, sampler->geometry.size, cell);
    for (int i = 0; i < count; i++) {
      if (!Holds(&bounds, locations[i].x)) continue;
      Claim claim = {.block = b, .cell = cell, .id = block->ids[cell]}, *held = &locations[i].claim;
      PetscCall(Search(sampler, cell, locations[i].x, claim.reference, &claim.outside));
      const bool better = claim.outside == held->outside ? claim.id < held->id : claim.outside < held->outside;
      if (claim.outside <= tolerance && better) *held = claim;
    }
  }
  PetscCall(PetscFree(flags));
  PetscCall(SamplerDestroy(&sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocatePoints(Discretization discretization, int count, Location locations[]) {
  MPI_Comm comm = discretization->space->mesh->comm;

  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) locations[i].claim = (Claim){.outside = INFINITY, .id = INT64_MAX};
  for (int b = 0; b < discretization->num_blocks; b++) PetscCall(SearchBlock(discretization, b, count, locations));
  for (int i = 0; i < count; i++) {
    Claim best = locations[i].claim;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &best.outside, 1, MPI_DOUBLE, MPI_MIN, comm));
    if (locations[i].claim.outside > best.outside) best.id = INT64_MAX;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &best.id, 1, MPIU_INT64, MPI_MIN, comm));
    locations[i].found = isfinite(best.outside);
    locations[i].own = locations[i].found && best.id == locations[i].claim.id;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
