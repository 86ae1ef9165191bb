#include "solvers/multigrid/coarse/skeleton.h"

#include <curlew/matrix.h>
#include <math.h>

#include "mesh/refine.h"
#include "mesh/topology/masks.h"
#include "solvers/multigrid/cell_sizes.h"
#include "solvers/multigrid/coarse/rows.h"

// The reference cell's first entity with an unknown, and the one after the last.
static const int *CarrierRange(Space space, int b) {
  return &CurlewShapeGetCell(space->mesh->blocks[b].shape)->first[space->family == CURLEW_HCURL];
}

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

void SkeletonGetEnds(const Skeleton *skeleton, PetscInt unknown, PetscInt64 ends[2]) {
  Mesh mesh = skeleton->space->mesh;
  Site sites[2];

  FindEnds(mesh, skeleton->sites[unknown], sites);
  for (int i = 0; i < 2; i++) ends[i] = VertexId(mesh, sites[i]);
}

static void FindSites(Space space, int b, Site sites[]) {
  const int *range = CarrierRange(space, b);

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

// What a block's rows need of its reference cell.
typedef struct {
  int nodes, vertex_nodes[CURLEW_MAX_VERTICES];
  double children[MAX_CHILD_NUMBERS][MAX_CELL_UNKNOWNS][MAX_CELL_UNKNOWNS];  // [child][its carrier][the parent's]
} Tables;

typedef struct {
  const Skeleton *from, *to;
  int component;
  Tables *tables;  // by block
} Map;

static PetscErrorCode CreateMatrix(const Map *map, RowWriter *write, Mat *matrix) {
  return MatCreateFromRows(map->to->space->mesh->comm, map->to->space->owned, map->from->space->owned, write, map,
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
  const Map *map = context;
  Site ends[2];

  FindEnds(map->to->space->mesh, map->to->sites[index], ends);
  for (int i = 0; i < 2; i++) AddVertex(map->from, ends[i], i - 0.5, row);
}

PetscErrorCode SkeletonCreateGradient(const Skeleton *vertices, const Skeleton *edges, Mat *gradient) {
  return CreateMatrix(&(Map){.from = vertices, .to = edges}, WriteGradient, gradient);
}

static void WriteSelection(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  RowAdd(row, NumberAt(map->from, map->to->sites[index], 0), 1);
}

PetscErrorCode SkeletonCreateSelection(const Skeleton *all, const Skeleton *some, Mat *selection) {
  return CreateMatrix(&(Map){.from = all, .to = some}, WriteSelection, selection);
}

// The component is measured in the mesh's size, to keep the products of these matrices in range.
static void WriteInterpolation(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  Mesh mesh = map->to->space->mesh;
  const Site site = map->to->sites[index];
  const Tables *tables = &map->tables[site.block];
  const double *x = &mesh->blocks[site.block].nodes[(size_t)site.cell * tables->nodes * mesh->dim];
  double along = 0, length = 0;
  Site ends[2];

  FindEnds(mesh, site, ends);
  for (int d = 0; d < mesh->dim; d++) {
    const double step = x[tables->vertex_nodes[ends[1].entity] * mesh->dim + d] -
                        x[tables->vertex_nodes[ends[0].entity] * mesh->dim + d];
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
  Map map = {vertices, edges, component, NULL};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_blocks, &map.tables));
  for (int b = 0; b < mesh->num_blocks; b++) {
    PetscCall(FindVertexNodes(&mesh->blocks[b], &map.tables[b].nodes, map.tables[b].vertex_nodes));
  }
  PetscCall(CreateMatrix(&map, WriteInterpolation, interpolation));
  PetscCall(PetscFree(map.tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The unknown on a vertex or edge of a child, for each of the parent's functions.
static PetscErrorCode MeasureParent(Space space, int b, const Child *child, int entity, double unknowns[]) {
  const CurlewElementInfo *info = CurlewElementGetInfo(space->elements[b]);
  const int *vertices = CurlewShapeGetCell(info->shape)->entities[entity].vertices, *range = CarrierRange(space, b);
  const bool edge = space->family == CURLEW_HCURL;
  const double *start = child->vertices[vertices[0]], *end = child->vertices[vertices[edge]];
  double middle[3], values[3 * MAX_CELL_UNKNOWNS];

  PetscFunctionBeginUser;
  for (int d = 0; d < 3; d++) middle[d] = (start[d] + end[d]) / 2;
  PetscCall(CurlewElementTabulate(space->elements[b], 1, middle, values, NULL));
  for (int e = range[0]; e < range[1]; e++) {
    const int *functions;
    double sum = 0;
    CurlewElementGetUnknowns(space->elements[b], e, &functions);
    for (int d = 0; d < info->value_size; d++) {
      sum += values[d * info->size + functions[0]] * (edge ? (end[d] - start[d]) / 2 : 1);
    }
    unknowns[e - range[0]] = fabs(sum) > 1e-10 ? sum : 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteProlongation(const void *context, PetscInt index, Row *row) {
  const Map *map = context;
  Space fine = map->to->space;
  const Site site = map->to->sites[index];
  const CellBlock *block = &fine->mesh->blocks[site.block];
  const int *range = CarrierRange(fine, site.block);
  const double *weights = map->tables[site.block].children[block->children[site.cell]][site.entity - range[0]];
  Site ends[2];
  const int sign = FindEnds(fine->mesh, site, ends);

  for (int e = range[0]; e < range[1]; e++) {
    const Site source = {block->parents[site.cell], site.block, (int16_t)e};
    if (weights[e - range[0]] == 0) continue;
    RowAdd(row, NumberAt(map->from, source, (int)(index % fine->components)),
           sign * FindEnds(map->from->space->mesh, source, ends) * weights[e - range[0]]);
  }
}

PetscErrorCode SkeletonCreateProlongation(const Skeleton *coarse, const Skeleton *fine, Mat *prolongation) {
  Mesh mesh = fine->space->mesh;
  Map map = {.from = coarse, .to = fine};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->num_blocks, &map.tables));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const int *range = CarrierRange(fine->space, b);
    for (int k = 0; k < ShapeCountChildNumbers(mesh->blocks[b].shape); k++) {
      const Child child = ShapeGetChild(mesh->blocks[b].shape, k);
      for (int e = range[0]; e < range[1]; e++) {
        PetscCall(MeasureParent(fine->space, b, &child, e, map.tables[b].children[k][e - range[0]]));
      }
    }
  }
  PetscCall(CreateMatrix(&map, WriteProlongation, prolongation));
  PetscCall(PetscFree(map.tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}
