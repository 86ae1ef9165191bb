// Measures a function's unknowns, once for each entity and many entities at a time.
#include "mesh/sort.h"
#include "mesh/space/internal.h"

enum { BATCH_POINTS = 8192 };

// functions[r] sets the unknowns from bounds[r] to bounds[r + 1] - 1.
typedef struct {
  Space space;
  int ranges;
  const PetscInt *bounds;
  const CurlewFunction *functions;
  double *local;
  const uint32_t *sights;  // by cell: the entities to measure from it; or NULL for all
  PetscBT seen;            // by entity
} Job;

// An entity as seen from a cell, and where its unknowns start.
typedef struct {
  PetscInt cell, start;
  int entity;
} Visit;

// The entities of one shape in one block, queued by range.
typedef struct {
  const CurlewUnknowns *unknowns;
  EntityMap map;
  int capacity, *queued;
  Visit *queues;  // [range][capacity]
  double *points, *tangents, *values, *samples;
} Batches;

static PetscErrorCode BatchesCreate(const Job *job, int block, int entity, Batches *batches) {
  Space space = job->space;
  const CurlewUnknowns *unknowns = CurlewElementGetUnknowns(space->elements[block], entity, NULL);
  const CurlewElementInfo *info = CurlewElementGetInfo(space->elements[block]);

  PetscFunctionBeginUser;
  *batches = (Batches){.unknowns = unknowns, .capacity = PetscMax(1, BATCH_POINTS / unknowns->count)};
  const size_t points = (size_t)batches->capacity * unknowns->count;
  PetscCall(EntityMapCreate(space->mesh, block, CurlewShapeGetEntityShape(info->shape, entity), unknowns->count,
                            unknowns->points, &batches->map));
  PetscCall(PetscCalloc1(job->ranges, &batches->queued));
  PetscCall(PetscMalloc5((size_t)job->ranges * batches->capacity, &batches->queues, points * info->dim,
                         &batches->points, points * unknowns->dim * info->dim, &batches->tangents,
                         points * space->components * info->value_size, &batches->values,
                         points * unknowns->samples * space->components, &batches->samples));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BatchesDestroy(Batches *batches) {
  PetscFunctionBeginUser;
  PetscCall(EntityMapDestroy(&batches->map));
  PetscCall(PetscFree(batches->queued));
  PetscCall(PetscFree5(batches->queues, batches->points, batches->tangents, batches->values, batches->samples));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The samples of the entity whose points start at `first`. In H(curl), the products with the tangents undo the
// covariant Piola map.
static const double *Sample(Space space, const Batches *batches, size_t first) {
  const size_t dim = space->mesh->dim, components = space->components, axes = batches->unknowns->dim;
  double *samples = &batches->samples[first * batches->unknowns->samples * components], *sample = samples;

  if (CurlewFamilyGetInfo(space->family)->map == CURLEW_IDENTITY) return &batches->values[first * components];
  for (size_t q = first; q < first + batches->unknowns->count; q++)
    for (size_t a = 0; a < axes; a++)
      for (size_t c = 0; c < components; c++)
        *sample++ =
            Dot((int)dim, &batches->tangents[(q * axes + a) * dim], &batches->values[(q * components + c) * dim]);
  return samples;
}

static PetscErrorCode Flush(const Job *job, Batches *batches, int range) {
  Space space = job->space;
  const CurlewUnknowns *unknowns = batches->unknowns;
  const Visit *visits = &batches->queues[(size_t)range * batches->capacity];
  const size_t queued = batches->queued[range], count = unknowns->count, dim = space->mesh->dim;
  const CurlewFunction function = job->functions[range];
  const bool covariant = CurlewFamilyGetInfo(space->family)->map == CURLEW_COVARIANT;

  PetscFunctionBeginUser;
  if (!queued) PetscFunctionReturn(PETSC_SUCCESS);
  PARALLEL_BATCHES(v, queued)
    EntityMapApply(&batches->map, visits[v].cell, visits[v].entity, &batches->points[v * count * dim],
                   covariant ? &batches->tangents[v * count * unknowns->dim * dim] : NULL);
  PetscCall(function.evaluate(function.context, (PetscInt)(queued * count), batches->points, batches->values));
  PARALLEL_BATCHES(v, queued)
    CurlewUnknownsMeasure(unknowns, space->components, Sample(space, batches, v * count), &job->local[visits[v].start]);
  batches->queued[range] = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Enqueue(const Job *job, Batches *batches, Visit visit) {
  int range = 0;

  PetscFunctionBeginUser;
  while (visit.start >= job->bounds[range + 1]) range++;
  batches->queues[(size_t)range * batches->capacity + batches->queued[range]++] = visit;
  if (batches->queued[range] == batches->capacity) PetscCall(Flush(job, batches, range));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The cells that may have unknowns in the ranges. An entity is fixed only if its vertices are, in any family.
static PetscErrorCode PickCells(const Job *job, const CellBlock *block, PetscInt *count, Pick **cells) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
  const int32_t *starts = job->space->entity_starts;
  uint8_t *picked;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(block->cells, &picked));
  PARALLEL_FOR(c, block->cells) {
    const int32_t *entities = &block->entities[c * reference->first[reference->dim]];
    bool any = false;

    for (int v = 0; v < reference->vertices; v++) any |= starts[entities[v]] >= job->bounds[0];
    picked[c] = any;
  }
  PetscCall(PickBits(block->cells, picked, count, cells));
  PetscCall(PetscFree(picked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Visits entities first to end - 1 of each of these cells of the block, all of one shape.
static PetscErrorCode VisitEntities(const Job *job, int b, PetscInt count, const Pick cells[], int first, int end,
                                    Batches *batches) {
  Space space = job->space;
  const CellBlock *block = &space->mesh->blocks[b];
  const int inside = CurlewShapeGetCell(block->shape)->first[space->mesh->dim];
  const PetscInt inside_size = SpaceInsideSize(space, b);

  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < count; i++)
    for (int e = first; e < end; e++) {
      const PetscInt c = cells[i].item;
      if (job->sights && !(job->sights[block->first_cell + c] >> e & 1)) continue;
      const int32_t entity = e < inside ? block->entities[(size_t)c * inside + e] : -1;
      const PetscInt start = e < inside ? space->entity_starts[entity] : space->inside_starts[b] + c * inside_size;
      if (start < job->bounds[0] || (e < inside && PetscBTLookupSet(job->seen, entity))) continue;
      PetscCall(Enqueue(job, batches, (Visit){c, start, e}));
    }
  for (int range = 0; range < job->ranges; range++) PetscCall(Flush(job, batches, range));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Covers the entities, and the cells' insides if asked. The ranges must end at the local size.
static PetscErrorCode Interpolate(Job job, bool insides) {
  Mesh mesh = job.space->mesh;

  PetscFunctionBeginUser;
  if (job.bounds[0] == job.space->local_size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscBTCreate(mesh->entities, &job.seen));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CurlewShape shape = mesh->blocks[b].shape;
    const int count = CurlewShapeGetCell(shape)->first[mesh->dim] + insides;
    PetscInt picked;
    Pick *cells;

    PetscCall(PickCells(&job, &mesh->blocks[b], &picked, &cells));
    for (int first = 0, end = 0; first < count; first = end) {
      Batches batches;
      while (end < count && CurlewShapeGetEntityShape(shape, end) == CurlewShapeGetEntityShape(shape, first)) end++;
      if (!CurlewElementGetUnknowns(job.space->elements[b], first, NULL)->size) continue;
      PetscCall(BatchesCreate(&job, b, first, &batches));
      PetscCall(VisitEntities(&job, b, picked, cells, first, end, &batches));
      PetscCall(BatchesDestroy(&batches));
    }
    PetscCall(PetscFree(cells));
  }
  PetscCall(PetscBTDestroy(&job.seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewSpaceInterpolate(Space space, CurlewFunction function, double local[]) {
  const PetscInt bounds[] = {0, space->local_size};
  return Interpolate((Job){space, 1, bounds, &function, local, NULL, NULL}, true);
}

// In a periodic mesh, a rank that sees an entity only on the far side of a join gets its values from another.
PetscErrorCode CurlewSpaceInterpolateDirichlet(Space space, const CurlewFunction functions[], double local[]) {
  const bool periodic = space->mesh->periodicity != NOT_PERIODIC;
  const Job job = {space, space->num_dirichlet, space->dirichlet_starts, functions, local, space->dirichlet_sights,
                   NULL};

  PetscFunctionBeginUser;
  for (PetscInt i = job.bounds[0]; periodic && i < space->local_size; i++) local[i] = -INFINITY;
  PetscCall(Interpolate(job, false));
  if (periodic) PetscCall(SpaceShareFixed(space, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
