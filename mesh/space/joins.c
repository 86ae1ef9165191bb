// Tells the places of an entity apart by the height of its centre, along a direction that no period is normal to.
#include "mesh/joins.h"

#include "mesh/cells/geometry.h"
#include "mesh/space/internal.h"
#include "mesh/topology/topology.h"

struct Joins {
  Mesh mesh;
  uint8_t *joined;  // by entity
  uint32_t *upper;  // by cell: a bit for each entity that it sees at the greater height
  Group facets;
  EntityMap maps[MAX_CELL_SETS][CURLEW_NUM_SHAPES];  // made on first use
};

static const double upward[3] = {0.7548776662466927, 0.5698402909980532, 0.4301597090019468};

// By entity, over all the cells that have it, in units far below the mesh's rounding.
typedef struct {
  double unit;
  PetscInt64 *least, *least_negated;
} Heights;

static void MeasureVertices(const CellBlock *block, const NodeMap *to_vertices, const double nodes[], PetscInt cell,
                            double heights[]) {
  const int dim = CurlewShapeGetCell(block->shape)->dim;
  double vertices[CURLEW_MAX_VERTICES * 3];

  NodeMapApply(to_vertices, dim, nodes + (size_t)cell * NodesPerCell(block->shape, block->geometry_degree) * dim,
               vertices);
  for (int v = 0; v < to_vertices->rows; v++) heights[v] = Dot(PetscMin(dim, 3), upward, &vertices[v * dim]);
}

static double MeasureEntity(const CurlewEntity *entity, const double vertex_heights[]) {
  const int count = CurlewShapeGetCell(entity->shape)->vertices;
  double sum = 0;

  for (int v = 0; v < count; v++) sum += vertex_heights[entity->vertices[v]];
  return sum / count;
}

typedef void Visitor(Joins joins, Heights heights, PetscCount cell, int part, int32_t entity, PetscInt64 height);

static void Widen(PETSC_UNUSED Joins joins, Heights heights, PETSC_UNUSED PetscCount cell, PETSC_UNUSED int part,
                  int32_t entity, PetscInt64 height) {
  LowerShared(&heights.least[entity], height);
  LowerShared(&heights.least_negated[entity], -height);
}

static void Record(Joins joins, Heights heights, PetscCount cell, int part, int32_t entity, PetscInt64 height) {
  if (joins->joined[entity] && 2 * height > heights.least[entity] - heights.least_negated[entity])
    joins->upper[cell] |= 1U << part;
}

// Visits the ridges and facets of every cell.
static PetscErrorCode VisitCells(Joins joins, Heights heights, Visitor *visit) {
  Mesh mesh = joins->mesh;

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
    NodeMap to_vertices;

    PetscCall(NodeMapCreateInterpolation(block->shape, block->geometry_degree, 1, false, &to_vertices));
    PARALLEL_FOR(cell, block->cells) {
      const PetscInt c = (PetscInt)cell;
      const int32_t *entities = CellGetEntities(block, c);
      double own[CURLEW_MAX_VERTICES] = {0}, parents[CURLEW_MAX_VERTICES] = {0};

      MeasureVertices(block, &to_vertices, block->nodes, c, own);
      if (block->masks) MeasureVertices(block, &to_vertices, block->parent_nodes, c, parents);
      for (int e = reference->first[mesh->dim - 2]; e < reference->first[mesh->dim]; e++) {
        const double height = MeasureEntity(&reference->entities[e], CellBorrows(block, c, e) ? parents : own);
        visit(joins, heights, block->first_cell + c, e, entities[e], (PetscInt64)(height / heights.unit));
      }
    }
    PetscCall(NodeMapDestroy(&to_vertices));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode JoinsCreate(Mesh mesh, Joins *created) {
  enum { ROUNDING_UNITS = 1000 };
  Heights heights = {0};
  Joins joins;

  PetscFunctionBeginUser;
  *created = NULL;
  if (mesh->periodicity == NOT_PERIODIC) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&joins));
  *created = joins;
  joins->mesh = mesh;
  PetscCall(PetscCalloc2(mesh->entities, &joins->joined, mesh->cells, &joins->upper));
  for (int d = 0; d < mesh->dim; d++) heights.unit += 1e-15 * (fabs(mesh->lower[d]) + fabs(mesh->upper[d]));
  PetscCall(PetscMalloc2(mesh->entities, &heights.least, mesh->entities, &heights.least_negated));
  PARALLEL_FOR(e, mesh->entities) heights.least[e] = heights.least_negated[e] = PETSC_INT64_MAX / 2;
  PetscCall(VisitCells(joins, heights, Widen));
  PetscCall(MeshCombineEntities(mesh, MPIU_INT64, MPI_MIN, heights.least));
  PetscCall(MeshCombineEntities(mesh, MPIU_INT64, MPI_MIN, heights.least_negated));
  PARALLEL_FOR(e, mesh->entities) joins->joined[e] = heights.least[e] + heights.least_negated[e] < -ROUNDING_UNITS;
  PetscCall(VisitCells(joins, heights, Record));
  PetscCall(PetscFree2(heights.least, heights.least_negated));
  PetscCall(FacetsSelect(mesh->num_blocks, mesh->blocks, joins->joined, true, &joins->facets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode JoinsDestroy(Joins *joins) {
  PetscFunctionBeginUser;
  if (!*joins) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; b < MAX_CELL_SETS; b++)
    for (int shape = 0; shape < CURLEW_NUM_SHAPES; shape++) PetscCall(EntityMapDestroy(&(*joins)->maps[b][shape]));
  PetscCall(PetscFree2((*joins)->joined, (*joins)->upper));
  PetscCall(PetscFree((*joins)->facets.facets));
  PetscCall(PetscFree(*joins));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Group *JoinsGetFacets(Joins joins) {
  return &joins->facets;
}

bool JoinsHas(Joins joins, int32_t entity) {
  return joins->joined[entity];
}

int JoinsGetSide(Joins joins, Facet facet) {
  return (int)(joins->upper[joins->mesh->blocks[facet.block].first_cell + facet.cell] >> facet.entity & 1);
}

PetscErrorCode JoinsView(Joins joins, Facet part, EntityView *view) {
  // As pairs these lie in the triangle, and off the lines where data are likely to jump.
  static const double inside[2 * VIEW_POINTS] = {-0.83, 0.07, 0.71, -0.89, -0.77, -0.61};
  const CurlewShape shape = CurlewShapeGetEntityShape(joins->mesh->blocks[part.block].shape, part.entity);
  EntityMap *map = &joins->maps[part.block][shape];

  PetscFunctionBeginUser;
  if (!map->mesh) PetscCall(EntityMapCreate(joins->mesh, part.block, shape, VIEW_POINTS, inside, map));
  view->axes = map->entity_dim;
  EntityMapApply(map, part.cell, part.entity, view->points, view->tangents);
  PetscFunctionReturn(PETSC_SUCCESS);
}
