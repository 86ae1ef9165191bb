#include "solvers/multigrid/coarse/skeleton.h"

#include <curlew/matrix.h>
#include <math.h>

#include "mesh/cell_sizes.h"
#include "mesh/topology/masks.h"
#include "operators/runtime/threads.h"

static PetscInt64 VertexId(Mesh mesh, Site site) {
  return mesh->vertex_ids[CellGetOwnEntities(&mesh->blocks[site.block], site.cell)[site.entity]];
}

static PetscInt NumberAt(const Skeleton *skeleton, Site site, int component) {
  return skeleton->numbers[skeleton->space->entity_starts[FacetGetEntity(skeleton->space->mesh, site)] + component];
}

// Gives -1 if the cell lists the edge the other way round, else 1.
static int FindEnds(Mesh mesh, Site site, Site ends[2]) {
  const CurlewEntity *entity = &CurlewShapeGetCell(mesh->blocks[site.block].shape)->entities[site.entity];

  ends[0] = ends[1] = site;
  if (entity->shape == CURLEW_POINT) return 1;
  for (int i = 0; i < 2; i++) ends[i].entity = (int16_t)entity->vertices[i];
  if (VertexId(mesh, ends[0]) < VertexId(mesh, ends[1])) return 1;
  for (int i = 0; i < 2; i++) ends[i].entity = (int16_t)entity->vertices[1 - i];
  return -1;
}

int SkeletonGetEnds(const Skeleton *skeleton, PetscInt unknown, PetscInt64 ends[2]) {
  Mesh mesh = skeleton->space->mesh;
  Site sites[2];

  const int sign = FindEnds(mesh, SkeletonGetSite(skeleton, unknown), sites);
  for (int i = 0; i < 2; i++) ends[i] = VertexId(mesh, sites[i]);
  return sign;
}

// The first cell has the greatest key, and is the site whichever thread comes first.
static int64_t KeyOf(Site site) {
  return INT64_MAX - ((int64_t)site.block << 40 | (int64_t)site.cell << 8 | site.entity);
}

Site SkeletonGetSite(const Skeleton *skeleton, PetscInt unknown) {
  const int64_t bits = INT64_MAX - skeleton->site_keys[unknown / skeleton->space->components];
  return (Site){(int32_t)(bits >> 8), (int16_t)(bits >> 40), (int16_t)(bits & 0xff)};
}

static void FindSites(Space space, int b, int64_t keys[]) {
  const CellBlock *block = &space->mesh->blocks[b];
  const int *range = &CurlewShapeGetCell(block->shape)->first[CurlewFamilyGetInfo(space->family)->entity_dim];

  PARALLEL_FOR(cell, block->cells) {
    const int32_t *entities = CellGetEntities(block, (PetscInt)cell);
    for (int e = range[0]; e < range[1]; e++) {
      const PetscInt start = space->entity_starts[entities[e]];
      if (start < space->owned && !CellBorrows(block, (PetscInt)cell, e))
        AtomicMax(&keys[start / space->components], KeyOf((Site){(int32_t)cell, (int16_t)b, (int16_t)e}));
    }
  }
}

PetscErrorCode SkeletonCreate(CurlewBackend backend, Space space, Skeleton *skeleton) {
  const PetscInt sites = space->owned / space->components;

  PetscFunctionBeginUser;
  *skeleton = (Skeleton){.backend = backend, .space = space};
  PetscCall(PetscMalloc1(sites, &skeleton->site_keys));
  PARALLEL_FOR(i, sites) skeleton->site_keys[i] = 0;
  for (int b = 0; b < space->mesh->num_blocks; b++) FindSites(space, b, skeleton->site_keys);
  PetscCall(CurlewNumberGlobally(space->halo, space->local_size, &skeleton->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkeletonDestroy(Skeleton *skeleton) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(skeleton->site_keys));
  PetscCall(PetscFree(skeleton->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const Skeleton *from, *to;
  int component;            // of the first
  const double *field;      // on the second
  const Skeleton *without;  // whose vertices are left out
} SkeletonMap;

static PetscErrorCode CreateMatrix(const SkeletonMap *map, RowWriter *write, Sparse *matrix) {
  return CreateMatrixFromRows(ShapeBetween(map->from, map->to), write, map, matrix);
}

// A hanging vertex is the mean of those of the parent's edge or face at whose centre it lies.
static void AddVertex(const SkeletonMap *map, Site site, double weight, Row *row) {
  const CellBlock *block = &map->from->space->mesh->blocks[site.block];
  const int axes = CellBorrows(block, site.cell, site.entity) ? site.entity ^ MaskGetChild(block->masks[site.cell]) : 0;

  for (int d = 0; d < 3; d++) weight /= 1 + (axes >> d & 1);
  for (int flipped = 0; flipped <= axes; flipped++) {
    const Site corner = {site.cell, site.block, (int16_t)(site.entity ^ flipped)};
    if (flipped & ~axes || (map->without && NumberAt(map->without, corner, 0) >= 0)) continue;
    RowAdd(row, NumberAt(map->from, corner, map->component), weight);
  }
}

static void WriteGradient(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  Site ends[2];

  FindEnds(map->to->space->mesh, SkeletonGetSite(map->to, index), ends);
  for (int i = 0; i < 2; i++) AddVertex(map, ends[i], i - 0.5, row);
}

PetscErrorCode SkeletonCreateGradient(const Skeleton *vertices, const Skeleton *edges, Sparse *gradient) {
  return CreateMatrix(&(SkeletonMap){.from = vertices, .to = edges}, WriteGradient, gradient);
}

PetscErrorCode SkeletonCreateFixedGradient(const Skeleton *all, int component, const Skeleton *some,
                                           const Skeleton *edges, Sparse *gradient) {
  return CreateMatrix(&(SkeletonMap){all, edges, component, .without = some}, WriteGradient, gradient);
}

static void WriteSelection(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  RowAdd(row, NumberAt(map->from, SkeletonGetSite(map->to, index), map->component), 1);
}

PetscErrorCode SkeletonCreateSelection(const Skeleton *all, int component, const Skeleton *some, Sparse *selection) {
  return CreateMatrix(&(SkeletonMap){.from = all, .to = some, .component = component}, WriteSelection, selection);
}

// Where a block's cells have their vertices among their nodes.
typedef struct {
  int nodes, vertex_nodes[CURLEW_MAX_VERTICES];
} NodeTable;

// What rounding leaves of a step across an edge's direction would only add entries.
static void FindSteps(Mesh mesh, Site site, const NodeTable *table, double steps[3]) {
  const double *x = &mesh->blocks[site.block].nodes[(size_t)site.cell * table->nodes * mesh->dim];
  double length = 0;
  Site ends[2];

  FindEnds(mesh, site, ends);
  for (int d = 0; d < mesh->dim; d++) {
    steps[d] =
        x[table->vertex_nodes[ends[1].entity] * mesh->dim + d] - x[table->vertex_nodes[ends[0].entity] * mesh->dim + d];
    length += fabs(steps[d]);
  }
  for (int d = 0; d < mesh->dim; d++) steps[d] *= fabs(steps[d]) >= 1e-10 * length;
}

PetscErrorCode SkeletonFindAxes(const Skeleton *edges, double **axes) {
  Mesh mesh = edges->space->mesh;
  const PetscCount owned = edges->space->owned;
  const double diameter = MeshGetDiameter(mesh);
  NodeTable *tables;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_blocks, &tables));
  for (int b = 0; b < mesh->num_blocks; b++)
    PetscCall(FindVertexNodes(&mesh->blocks[b], &tables[b].nodes, tables[b].vertex_nodes));
  PetscCall(PetscMalloc1(mesh->dim * owned + 1, axes));
  PARALLEL_FOR(i, owned) {
    const Site site = SkeletonGetSite(edges, (PetscInt)i);
    double steps[3];
    FindSteps(mesh, site, &tables[site.block], steps);
    for (int d = 0; d < mesh->dim; d++) (*axes)[d * owned + i] = steps[d] / diameter / 2;
  }
  PetscCall(PetscFree(tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteInterpolation(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  Site ends[2];

  FindEnds(map->to->space->mesh, SkeletonGetSite(map->to, index), ends);
  for (int i = 0; i < 2; i++) AddVertex(map, ends[i], map->field[index] / 2, row);
}

PetscErrorCode SkeletonCreateInterpolation(const Skeleton *vertices, int component, const Skeleton *edges,
                                           const double field[], Sparse *interpolation) {
  return CreateMatrix(&(SkeletonMap){vertices, edges, component, field, NULL}, WriteInterpolation, interpolation);
}
