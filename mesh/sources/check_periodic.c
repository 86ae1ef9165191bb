// Entities are known by their vertex ids, which in a coarse periodic mesh do not tell them apart. Edges that have the
// same ends and are not copies of each other get different tags, and faces are known by their edges.
#include "mesh/cells/geometry.h"
#include "mesh/sources/source.h"
#include "mesh/vectors.h"

// An edge as one cell sees it, from its vertex of lower id.
typedef struct {
  int32_t twin;  // the one found before it with the same ids, or 0
  int32_t tag;   // how many were found before it
  double ends[2][3];
} Edge;

// Whether two edges with the same vertex ids are one, or periodic copies of each other. Under a rotation that cannot be
// told for two edges that meet.
static bool AreCopies(Periodicity periodicity, const Edge *a, const Edge *b) {
  double along[2][3];

  Subtract3(a->ends[1], a->ends[0], along[0]);
  Subtract3(b->ends[1], b->ends[0], along[1]);
  if (periodicity == TRANSLATED) return NearlyEqualVectors(along[0], along[1]);
  const double lengths[2][3] = {{Normalize3(along[0])}, {Normalize3(along[1])}};
  const bool meet[2] = {Distance3(a->ends[0], b->ends[0]) == 0, Distance3(a->ends[1], b->ends[1]) == 0};
  return meet[0] == meet[1] && NearlyEqualVectors(lengths[0], lengths[1]);
}

// Those that were found so far, counted from 1.
typedef struct {
  PetscCount count, capacity;
  Edge *edges;
  int32_t *latest;  // by entity of the untagged topology, or 0
  bool twins;
} Edges;

static PetscErrorCode FindTag(Periodicity periodicity, Edges *all, int32_t entity, Edge edge, int32_t *tag) {
  PetscFunctionBeginHot;
  *tag = -1;
  edge.twin = all->latest[entity];
  for (int32_t other = edge.twin; other; other = all->edges[other].twin, edge.tag++) {
    if (AreCopies(periodicity, &all->edges[other], &edge)) *tag = all->edges[other].tag;
  }
  if (*tag >= 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GrowArray(++all->count, sizeof(Edge), &all->capacity, &all->edges));
  all->edges[all->count] = edge;
  all->latest[entity] = (int32_t)all->count;
  all->twins |= edge.tag > 0;
  *tag = edge.tag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TagSet(const CellList *list, CellSet *set, Edges *all) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t dim = list->dim, size = NodesPerCell(set->shape, set->degree) * dim;
  double vertices[CURLEW_MAX_VERTICES * 3];
  NodeMap to_vertices;
  PetscInt count;
  Pick *cells;

  PetscFunctionBeginUser;
  PetscCall(NodeMapCreateInterpolation(set->shape, set->degree, 1, false, &to_vertices));
  PetscCall(PetscCalloc1((size_t)set->cells * EdgesPerCell(set->shape), &set->edge_tags));
  set->tagged = true;
  PetscCall(CellSetPickJoined(set, list->joined, &count, &cells));
  for (PetscInt p = 0; p < count; p++) {
    const size_t c = cells[p].item;
    int32_t *tag = set->edge_tags + c * EdgesPerCell(set->shape);
    const PetscInt64 *ids = set->vertices + c * reference->vertices;

    NodeMapApply(&to_vertices, list->dim, set->nodes + c * size, vertices);
    for (int e = reference->first[1]; e < reference->first[2]; e++) {
      const int *ends = reference->entities[e].vertices, flip = ids[ends[0]] > ids[ends[1]];
      Edge edge = {0};

      for (int i = 0; i < 2; i++) memcpy(edge.ends[i], vertices + ends[i ^ flip] * dim, sizeof(double) * dim);
      PetscCall(FindTag(list->periodicity, all, set->entities[c * reference->first[dim] + e], edge, tag++));
    }
  }
  PetscCall(PetscFree(cells));
  PetscCall(NodeMapDestroy(&to_vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Keeps the tags only if some edges need them.
static PetscErrorCode TagEdges(CellList *list) {
  Edges all = {0};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(list->topology.entities, &all.latest));
  for (int s = 0; s < list->num_sets; s++) PetscCall(TagSet(list, &list->sets[s], &all));
  PetscCall(PetscFree(all.edges));
  PetscCall(PetscFree(all.latest));
  list->twin_edges = all.twins;
  for (int s = 0; s < list->num_sets && !list->twin_edges; s++) {
    PetscCall(PetscFree(list->sets[s].edge_tags));
    list->sets[s].tagged = false;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseTwins(const CellSet *set) {
  const size_t edges = EdgesPerCell(set->shape);

  PetscFunctionBeginUser;
  for (size_t i = 0; i < set->cells * edges; i++) {
    PetscCheck(set->edge_tags[i] == 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The periodic mesh cannot be joined near the %s; use three cells or more between rotated sides and keep "
               "off their axis, or set the option mesh_periodic to 0",
               CellSetDescribe(set, (PetscInt)(i / edges)).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where two sides are joined along their rim but not inside it, more than two facets of the boundary meet at the rim.
static PetscErrorCode CheckRims(const CellList *list, const Group *boundary, uint8_t facets_around[]) {
  PetscFunctionBeginUser;
  for (PetscInt f = 0; f < boundary->count; f++) {
    const FacetWalk walk = FacetWalkAt(list, boundary->facets[f]);

    for (int e = walk.reference->first[list->dim - 2]; e < walk.reference->first[list->dim - 1]; e++) {
      if (!EntityLiesIn(walk.reference, e, walk.side)) continue;
      facets_around[walk.cell_entities[e]]++;
      PetscCheck(facets_around[walk.cell_entities[e]] <= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
                 "The file joins only part of a periodic side near the %s; save it in format 4.1 with whole sides "
                 "periodic, or set the option mesh_periodic to 0",
                 CellSetDescribe(&list->sets[walk.set], walk.cell_in_set).text);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckPeriodic(CellList *list) {
  uint8_t *facets_around;
  Group boundary;

  PetscFunctionBeginUser;
  PetscCall(TagEdges(list));
  if (list->twin_edges) {
    for (int s = 0; s < list->num_sets && list->periodicity == ROTATED; s++) PetscCall(RefuseTwins(&list->sets[s]));
    PetscCall(CellListDropTopology(list));
    PetscCall(CellListMatch(list));
  }
  PetscCall(CellListFindBoundary(list, list->topology.uses, &boundary));
  PetscCall(PetscCalloc1(list->topology.entities, &facets_around));
  const PetscErrorCode outcome = CheckRims(list, &boundary, facets_around);
  PetscCall(PetscFree(boundary.facets));
  PetscCall(PetscFree(facets_around));
  PetscFunctionReturn(outcome);
}
