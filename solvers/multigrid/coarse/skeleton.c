#include "solvers/multigrid/coarse/skeleton.h"

#include <curlew/matrix.h>
#include <math.h>

#include "mesh/cell_sizes.h"
#include "mesh/topology/masks.h"
#include "solvers/multigrid/coarse/rows.h"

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

  const int sign = FindEnds(mesh, skeleton->sites[unknown], sites);
  for (int i = 0; i < 2; i++) ends[i] = VertexId(mesh, sites[i]);
  return sign;
}

static void FindSites(Space space, int b, Site sites[]) {
  const int *range =
      &CurlewShapeGetCell(space->mesh->blocks[b].shape)->first[CurlewFamilyGetInfo(space->family)->entity_dim];

  for (int32_t cell = 0; cell < space->mesh->blocks[b].cells; cell++)
    for (int e = range[0]; e < range[1]; e++) {
      const Site site = {cell, (int16_t)b, (int16_t)e};
      const PetscInt start = space->entity_starts[FacetGetEntity(space->mesh, site)];
      if (CellBorrows(&space->mesh->blocks[b], cell, e)) continue;
      for (int c = 0; start < space->owned && c < space->components; c++) sites[start + c] = site;
    }
}

PetscErrorCode SkeletonCreate(Space space, Skeleton *skeleton) {
  PetscFunctionBeginUser;
  skeleton->space = space;
  PetscCall(PetscMalloc1(space->owned, &skeleton->sites));
  for (int b = 0; b < space->mesh->num_blocks; b++) FindSites(space, b, skeleton->sites);
  PetscCall(CurlewNumberGlobally(space->halo, space->local_size, &skeleton->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkeletonDestroy(Skeleton *skeleton) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(skeleton->sites));
  PetscCall(PetscFree(skeleton->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where a block's cells have their vertices among their nodes.
typedef struct {
  int nodes, vertex_nodes[CURLEW_MAX_VERTICES];
} NodeTable;

typedef struct {
  const Skeleton *from, *to;
  int component;
  NodeTable *tables;  // by block
} SkeletonMap;

static PetscErrorCode CreateMatrix(const SkeletonMap *map, RowWriter *write, Mat *matrix) {
  return CreateMatrixFromRows(map->to->space->mesh->comm, map->to->space->owned, map->from->space->owned, write, map,
                              matrix);
}

// A hanging vertex is the mean of those of the parent's edge or face at whose centre it lies.
static void AddVertex(const Skeleton *vertices, Site site, double weight, Row *row) {
  const CellBlock *block = &vertices->space->mesh->blocks[site.block];
  const int axes = CellBorrows(block, site.cell, site.entity) ? site.entity ^ MaskGetChild(block->masks[site.cell]) : 0;

  for (int d = 0; d < 3; d++) weight /= 1 + (axes >> d & 1);
  for (int flipped = 0; flipped <= axes; flipped++) {
    const Site corner = {site.cell, site.block, (int16_t)(site.entity ^ flipped)};
    if (!(flipped & ~axes)) RowAdd(row, NumberAt(vertices, corner, 0), weight);
  }
}

static void WriteGradient(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  Site ends[2];

  FindEnds(map->to->space->mesh, map->to->sites[index], ends);
  for (int i = 0; i < 2; i++) AddVertex(map->from, ends[i], i - 0.5, row);
}

PetscErrorCode SkeletonCreateGradient(const Skeleton *vertices, const Skeleton *edges, Mat *gradient) {
  return CreateMatrix(&(SkeletonMap){.from = vertices, .to = edges}, WriteGradient, gradient);
}

static void WriteSelection(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  RowAdd(row, NumberAt(map->from, map->to->sites[index], 0), 1);
}

PetscErrorCode SkeletonCreateSelection(const Skeleton *all, const Skeleton *some, Mat *selection) {
  return CreateMatrix(&(SkeletonMap){.from = all, .to = some}, WriteSelection, selection);
}

// The component is measured in the mesh's size, to keep the products of these matrices in range.
static void WriteInterpolation(const void *context, PetscInt index, Row *row) {
  const SkeletonMap *map = context;
  Mesh mesh = map->to->space->mesh;
  const Site site = map->to->sites[index];
  const NodeTable *table = &map->tables[site.block];
  const double *x = &mesh->blocks[site.block].nodes[(size_t)site.cell * table->nodes * mesh->dim];
  double along = 0, length = 0;
  Site ends[2];

  FindEnds(mesh, site, ends);
  for (int d = 0; d < mesh->dim; d++) {
    const double step =
        x[table->vertex_nodes[ends[1].entity] * mesh->dim + d] - x[table->vertex_nodes[ends[0].entity] * mesh->dim + d];
    if (d == map->component) along = step;
    length += fabs(step);
  }
  if (fabs(along) < 1e-10 * length) return;
  along /= mesh->upper[0] - mesh->lower[0];
  for (int i = 0; i < 2; i++) AddVertex(map->from, ends[i], along / 4, row);
}

PetscErrorCode SkeletonCreateInterpolation(const Skeleton *vertices, const Skeleton *edges, int component,
                                           Mat *interpolation) {
  Mesh mesh = edges->space->mesh;
  SkeletonMap map = {vertices, edges, component, NULL};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_blocks, &map.tables));
  for (int b = 0; b < mesh->num_blocks; b++) {
    PetscCall(FindVertexNodes(&mesh->blocks[b], &map.tables[b].nodes, map.tables[b].vertex_nodes));
  }
  PetscCall(CreateMatrix(&map, WriteInterpolation, interpolation));
  PetscCall(PetscFree(map.tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}
