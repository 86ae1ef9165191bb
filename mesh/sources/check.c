// Checks a whole mesh that came from outside.
#include "mesh/cells/geometry.h"
#include "mesh/sources/source.h"

typedef struct {
  Topology topology;
  int8_t *handedness;  // by cell
  EntityKey *halves;   // pairs of edges of the quads on the boundary
  int8_t *sides;       // by facet: on which side its first cell lies, or 0
} Checker;

static PetscErrorCode CheckCells(const CellSet *set, int8_t handedness[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t size = (size_t)NodesPerCell(set->shape, set->degree) * reference->dim;

  PetscFunctionBeginUser;
  for (size_t i = 0; i < set->cells * size; i++) {
    PetscCheck(isfinite(set->nodes[i]), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "A node's coordinate is not a finite number; make the mesh again");
  }
  const bool affine = set->degree == 1 && reference->vertices == reference->dim + 1;
  const int sampling = affine ? 1 : PetscMin(set->degree + 1, CURLEW_MAX_DEGREE);
  PetscCall(CellSetGetHandedness(set, sampling, handedness));
  for (PetscInt c = 0; c < set->cells; c++) {
    const PetscInt64 *ids = set->vertices + (size_t)c * reference->vertices;

    PetscCheck(handedness[c] != 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The %s is flat or tangled; refine or optimise the mesh there", CellSetDescribe(set, c).text);
    for (int v = 0; v < reference->vertices; v++) {
      for (int w = 0; w < v; w++) {
        PetscCheck(
            ids[v] != ids[w], PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
            "The %s has one vertex twice; mesh without collapsed cells, and with two cells or more across any period",
            CellSetDescribe(set, c).text);
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// On which side of a facet a right-handed cell lies, +1 or -1, with the facet oriented by its vertex ids alone.
static int SideOfFacet(const CurlewReferenceCell *reference, int side, const PetscInt64 ids[]) {
  const CurlewEntity *facet = &reference->entities[side];
  const int dim = reference->dim, count = CurlewShapeGetCell(facet->shape)->vertices;
  double frame[3][3] = {0};
  int origin = 0;

  for (int v = 1; v < count; v++) {
    if (ids[facet->vertices[v]] < ids[facet->vertices[origin]]) origin = v;
  }
  const int next = facet->vertices[count == 4 ? origin ^ 1 : (origin + 1) % count];
  const int other = facet->vertices[count == 4 ? origin ^ 2 : (origin + 2) % count];
  for (int d = 0; d < dim; d++) {
    const double from = reference->coordinates[facet->vertices[origin]][d];

    frame[0][d] = -0.5 - from;  // to a point inside every reference cell
    frame[1][d] = reference->coordinates[next][d] - from;
    frame[2][d] = reference->coordinates[other][d] - from;
  }
  return (Determinant(dim, 3, (const double *)frame) > 0) == (dim == 2 || ids[next] < ids[other]) ? 1 : -1;
}

static int SideOfCell(const FacetWalk *walk, const Checker *checker) {
  const PetscInt64 *ids = walk->list->sets[walk->set].vertices + (size_t)walk->cell_in_set * walk->reference->vertices;

  return checker->handedness[walk->cell] * SideOfFacet(walk->reference, walk->side, ids);
}

static uint64_t HashRegions(const CellList *list, PetscInt cell) {
  uint64_t hash = 0;

  for (const Member *member = list->members; member < list->members + list->num_members; member++) {
    if (member->cell == cell && member->entity == WHOLE_CELL) hash += HashId(member->label + 1);
  }
  return hash;
}

// Cells of different regions on one side of a facet come from volumes that overlap, and not from a poor mesh.
static PetscErrorCode CheckRegionsApart(const CellList *list, const Checker *checker, int32_t facet) {
  PetscInt firsts[2] = {-1, -1};

  PetscFunctionBeginUser;
  for (FacetWalk walk = FacetWalkStart(list, &checker->topology); FacetWalkNext(&walk);) {
    if (walk.cell_entities[walk.side] != facet) continue;
    PetscInt *first = &firsts[SideOfCell(&walk, checker) > 0];

    if (*first < 0) *first = walk.cell;
    if (HashRegions(list, *first) != HashRegions(list, walk.cell)) PetscCall(RefuseOverlap(list, *first, walk.cell));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A straight simplex that was turned inside out looks like a mirrored one, until it is compared with its neighbours.
static PetscErrorCode CheckFacets(const CellList *list, Checker *checker) {
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(checker->topology.entities, &checker->sides));
  for (FacetWalk walk = FacetWalkStart(list, &checker->topology); FacetWalkNext(&walk);) {
    const CellSet *set = &list->sets[walk.set];
    const int32_t facet = walk.cell_entities[walk.side];
    const int side = SideOfCell(&walk, checker);

    if (checker->topology.uses[facet] > 2 || checker->sides[facet] == side)
      PetscCall(CheckRegionsApart(list, checker, facet));
    PetscCheck(checker->topology.uses[facet] <= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The %s shares a side with several cells; remove those that overlap",
               CellSetDescribe(set, walk.cell_in_set).text);
    PetscCheck(checker->sides[facet] != side, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The %s is tangled with a neighbour, which it overlaps; refine or optimise the mesh there",
               CellSetDescribe(set, walk.cell_in_set).text);
    checker->sides[facet] = (int8_t)side;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The pairs of a facet's edges, if it has this shape and only one cell. Returns their number.
static int ListEdgePairs(const FacetWalk *walk, CurlewShape shape, EntityKey pairs[6]) {
  const CurlewReferenceCell *reference = walk->reference;
  PetscInt64 edges[4];
  int found = 0, count = 0;

  if (reference->entities[walk->side].shape != shape || walk->topology->uses[walk->cell_entities[walk->side]] > 1)
    return 0;
  for (int e = reference->first[1]; e < reference->first[2]; e++) {
    if (!EntityLiesIn(reference, e, walk->side)) continue;
    for (int i = 0; i < found; i++)
      pairs[count++] = EntityKeyCreate(2, (PetscInt64[]){edges[i], walk->cell_entities[e]});
    edges[found++] = walk->cell_entities[e];
  }
  return count;
}

// A quad against two triangles, which each have two of its edges, would pass for a crack in the mesh.
static PetscErrorCode CheckQuadsMeetQuads(const CellList *list, Checker *checker) {
  PetscCount count = 0, capacity = 0;
  EntityKey pairs[6];

  PetscFunctionBeginUser;
  for (FacetWalk walk = FacetWalkStart(list, &checker->topology); FacetWalkNext(&walk);) {
    for (int i = ListEdgePairs(&walk, CURLEW_QUAD, pairs); i-- > 0;) {
      PetscCall(GrowArray(count, sizeof(EntityKey), &capacity, &checker->halves));
      checker->halves[count++] = pairs[i];
    }
  }
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  qsort(checker->halves, count, sizeof(EntityKey), EntityKeyCompare);
  for (FacetWalk walk = FacetWalkStart(list, &checker->topology); FacetWalkNext(&walk);) {
    for (int i = ListEdgePairs(&walk, CURLEW_TRIANGLE, pairs); i-- > 0;) {
      PetscCheck(!bsearch(&pairs[i], checker->halves, count, sizeof(EntityKey), EntityKeyCompare), PETSC_COMM_SELF,
                 PETSC_ERR_USER_INPUT,
                 "The %s has a triangle against half of a neighbour's quad; mesh so that whole faces match",
                 CellSetDescribe(&list->sets[walk.set], walk.cell_in_set).text);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(CellList *list, bool whole, Checker *checker) {
  PetscInt first = 0;

  PetscFunctionBeginUser;
  PetscCheck(CellListCount(list) > 0 && list->dim >= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has no cells; mesh it in 2D or 3D, and if it has physical groups put the cells in one");
  PetscCall(PetscMalloc1(CellListCount(list), &checker->handedness));
  for (int s = 0; s < list->num_sets; first += list->sets[s++].cells) {
    PetscCall(CheckCells(&list->sets[s], checker->handedness + first));
  }
  PetscCall(TopologyCreate(list, &checker->topology));
  if (list->periodicity != NOT_PERIODIC) PetscCall(CheckPeriodic(list, &checker->topology));
  PetscCall(CheckFacets(list, checker));
  if (list->dim == 3 && (list->num_sets > 1 || list->sets[0].shape == CURLEW_PRISM))
    PetscCall(CheckQuadsMeetQuads(list, checker));
  if (whole) PetscCall(CheckPieces(list, &checker->topology, checker->handedness));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListCheck(CellList *list, bool whole) {
  Checker checker = {0};

  PetscFunctionBeginUser;
  const PetscErrorCode outcome = Check(list, whole, &checker);
  PetscCall(PetscFree(checker.handedness));
  PetscCall(PetscFree(checker.sides));
  PetscCall(PetscFree(checker.halves));
  PetscCall(TopologyDestroy(&checker.topology));
  PetscFunctionReturn(outcome);
}
