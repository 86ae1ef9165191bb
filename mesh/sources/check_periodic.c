// Entities are known by their vertex ids, so a periodic mesh is right only if those tell them apart.
#include "mesh/cells/geometry.h"
#include "mesh/sources/source.h"

// An edge as one cell sees it, from its vertex of lower id.
typedef struct {
  bool seen;
  double ends[2][3];
} Edge;

// Whether two edges with the same vertex ids are one, or periodic copies of each other. Under a rotation that cannot be
// told for two edges that meet.
static bool AreCopies(Periodicity periodicity, const Edge *a, const Edge *b) {
  double along[2][3], lengths[2][3] = {0};
  bool meet[2] = {true, true};

  for (int d = 0; d < 3; d++) {
    for (int i = 0; i < 2; i++) {
      along[i][d] = (i ? b : a)->ends[1][d] - (i ? b : a)->ends[0][d];
      lengths[i][0] = hypot(lengths[i][0], along[i][d]);
      meet[i] &= a->ends[i][d] == b->ends[i][d];
    }
  }
  if (periodicity == TRANSLATED) return NearlyEqualVectors(along[0], along[1]);
  return meet[0] == meet[1] && NearlyEqualVectors(lengths[0], lengths[1]);
}

// The first cell with an edge that has the vertex ids of a different one, or the number of cells.
static PetscInt FindAmbiguousCell(const CellList *list, int s, const NodeMap *to_vertices,
                                  const int32_t cell_entities[], Edge edges[]) {
  const CellSet *set = &list->sets[s];
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t dim = list->dim, size = NodesPerCell(set->shape, set->degree) * dim;
  double vertices[CURLEW_MAX_VERTICES * 3];

  for (PetscInt c = 0; c < set->cells; c++) {
    const PetscInt64 *ids = set->vertices + (size_t)c * reference->vertices;

    NodeMapApply(to_vertices, list->dim, set->nodes + c * size, vertices);
    for (int e = reference->first[1]; e < reference->first[2]; e++) {
      const int *ends = reference->entities[e].vertices, flip = ids[ends[0]] > ids[ends[1]];
      Edge edge = {.seen = true};
      Edge *first = &edges[cell_entities[(size_t)c * reference->first[dim] + e]];

      for (int i = 0; i < 2; i++) memcpy(edge.ends[i], vertices + ends[i ^ flip] * dim, sizeof(double) * dim);
      if (!first->seen) *first = edge;
      if (!AreCopies(list->periodicity, first, &edge)) return c;
    }
  }
  return set->cells;
}

static PetscErrorCode CheckEdges(const CellList *list, const Topology *topology, Edge edges[]) {
  PetscFunctionBeginUser;
  for (int s = 0; s < list->num_sets; s++) {
    const CellSet *set = &list->sets[s];
    NodeMap to_vertices;

    PetscCall(NodeMapCreateInterpolation(set->shape, set->degree, 1, false, &to_vertices));
    const PetscInt cell = FindAmbiguousCell(list, s, &to_vertices, topology->cell_entities[s], edges);
    PetscCall(NodeMapDestroy(&to_vertices));
    PetscCheck(cell == set->cells, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The periodic mesh cannot be joined near the %s; use three cells or more across each period and keep "
               "off an axis of rotation, or give -mesh_periodic 0",
               CellSetDescribe(set, cell).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where two sides are joined along their rim but not inside it, more than two facets of the boundary meet at the rim.
static PetscErrorCode CheckRims(const CellList *list, const Topology *topology, uint8_t facets_around[]) {
  PetscFunctionBeginUser;
  for (FacetWalk walk = FacetWalkStart(list, topology); FacetWalkNext(&walk);) {
    if (topology->uses[walk.cell_entities[walk.side]] > 1) continue;
    for (int e = walk.reference->first[list->dim - 2]; e < walk.reference->first[list->dim - 1]; e++) {
      if (!EntityLiesIn(walk.reference, e, walk.side)) continue;
      facets_around[walk.cell_entities[e]]++;
      PetscCheck(facets_around[walk.cell_entities[e]] <= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
                 "The file joins only part of a periodic side near the %s; save it in format 4.1 with whole sides "
                 "periodic, or give -mesh_periodic 0",
                 CellSetDescribe(&list->sets[walk.set], walk.cell_in_set).text);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckPeriodic(const CellList *list, const Topology *topology) {
  uint8_t *facets_around;
  Edge *edges;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(topology->entities, &edges, topology->entities, &facets_around));
  PetscErrorCode outcome = CheckEdges(list, topology, edges);
  if (outcome == PETSC_SUCCESS) outcome = CheckRims(list, topology, facets_around);
  PetscCall(PetscFree2(edges, facets_around));
  PetscFunctionReturn(outcome);
}
