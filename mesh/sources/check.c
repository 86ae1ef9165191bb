// Checks a whole mesh that came from outside.
#include "mesh/cells/geometry.h"
#include "mesh/sources/source.h"

typedef struct {
  int8_t *handedness;  // by cell
  // On which side of each of its facets a right-handed cell lies, +1 or -1: [set][entity][the facet's orientation].
  int8_t sides[MAX_CELL_SETS][CURLEW_MAX_ENTITIES][CURLEW_MAX_ORIENTATIONS];
  bool (*taken)[2];  // by facet: whether a cell lies on each side
  Group boundary;
  EntityKey *halves;  // pairs of edges of the quads on the boundary
} Checker;

static bool RepeatsVertex(int vertices, const PetscInt64 ids[]) {
  bool repeats = false;

  for (int v = 0; v < vertices; v++) {
    for (int w = 0; w < v; w++) repeats |= ids[v] == ids[w];
  }
  return repeats;
}

static PetscErrorCode CheckCells(const CellSet *set, int8_t handedness[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(set->shape);
  const size_t size = (size_t)NodesPerCell(set->shape, set->degree) * reference->dim;
  PetscCount bad = set->cells;
  int finite = true;

  PetscFunctionBeginUser;
  PARALLEL_FOR(i, set->cells * size, reduction(& : finite)) finite &= isfinite(set->nodes[i]) != 0;
  PetscCheck(finite, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "A node's coordinate is not a finite number; make the mesh again");
  PetscCall(CellSetGetHandedness(set, PetscMin(set->degree + 1, CURLEW_MAX_DEGREE), handedness));
  PARALLEL_FOR(c, set->cells, reduction(min : bad)) {
    if (!handedness[c] || RepeatsVertex(reference->vertices, set->vertices + c * reference->vertices))
      bad = PetscMin(bad, c);
  }
  if (bad == set->cells) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(handedness[bad] != 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The %s is flat or tangled; refine or optimise the mesh there", CellSetDescribe(set, (PetscInt)bad).text);
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
          "The %s has one vertex twice; mesh without collapsed cells, and with two cells or more across any period",
          CellSetDescribe(set, (PetscInt)bad).text);
}

static void TabulateSides(CurlewShape shape, int8_t sides[][CURLEW_MAX_ORIENTATIONS]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  const int dim = reference->dim;

  for (int side = reference->first[dim - 1]; side < reference->first[dim]; side++)
    for (int o = 0; o < CurlewShapeCountOrientations(reference->entities[side].shape); o++) {
      CurlewFrame frame = CurlewShapeGetFrame(shape, side, o);

      for (int d = 0; d < dim; d++) frame.axes[dim - 1][d] = -0.5 - frame.center[d];  // into every reference cell
      sides[side][o] = Determinant(dim, 3, (const double *)frame.axes) > 0 ? 1 : -1;
    }
}

// On which side of its facet the cell lies, with the facet oriented by its vertex ids alone.
static inline bool SideOfCell(const FacetWalk *walk, const Checker *checker) {
  const PetscInt64 *ids = walk->list->sets[walk->set].vertices + (size_t)walk->cell_in_set * walk->reference->vertices;
  const int orientation = CurlewEntityOrient(&walk->reference->entities[walk->side], ids);

  return checker->handedness[walk->cell] == checker->sides[walk->set][walk->side][orientation];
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
  for (FacetWalk walk = FacetWalkStart(list); FacetWalkNext(&walk);) {
    if (walk.cell_entities[walk.side] != facet) continue;
    PetscInt *first = &firsts[SideOfCell(&walk, checker)];

    if (*first < 0) *first = walk.cell;
    if (HashRegions(list, *first) != HashRegions(list, walk.cell)) PetscCall(RefuseOverlap(list, *first, walk.cell));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Finds the first cell that has no side of a facet to itself.
static PetscErrorCode RefuseFacet(const CellList *list, const Checker *checker) {
  const uint8_t *uses = list->topology.uses;

  PetscFunctionBeginUser;
  PetscCall(PetscArrayzero(checker->taken, list->topology.entities));
  for (FacetWalk walk = FacetWalkStart(list); FacetWalkNext(&walk);) {
    const CellSet *set = &list->sets[walk.set];
    const int32_t facet = walk.cell_entities[walk.side];
    bool *taken = &checker->taken[facet][SideOfCell(&walk, checker)];

    if (uses[facet] > 2 || *taken) PetscCall(CheckRegionsApart(list, checker, facet));
    PetscCheck(uses[facet] <= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The %s shares a side with several cells; remove those that overlap",
               CellSetDescribe(set, walk.cell_in_set).text);
    PetscCheck(!*taken, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The %s is tangled with a neighbour, which it overlaps; refine or optimise the mesh there",
               CellSetDescribe(set, walk.cell_in_set).text);
    *taken = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A straight simplex that was turned inside out looks like a mirrored one, until it is compared with its neighbours.
static PetscErrorCode CheckFacets(const CellList *list, Checker *checker) {
  const Topology *topology = &list->topology;
  int crowded = false;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(topology->entities, &checker->taken));
  ParallelFill(checker->taken, 0, sizeof *checker->taken * topology->entities);
  for (int s = 0; s < list->num_sets; s++) {
    const CellSet *set = &list->sets[s];
    const MatchedShape shape = MatchedShapeOf(set);
    const int *first = shape.reference.first;

    TabulateSides(set->shape, checker->sides[s]);
    PARALLEL_FOR(place, set->cells) {
      const Facet facet = {(int32_t)CellSetFollowCurve(set, place), (int16_t)s, (int16_t)first[list->dim - 1]};

      PrefetchAlongCurve(&shape, place);
      for (FacetWalk walk = FacetWalkAt(list, facet); walk.side < first[list->dim]; walk.side++)
        STORE_SHARED(checker->taken[walk.cell_entities[walk.side]][SideOfCell(&walk, checker)], true);
    }
  }
  PARALLEL_FOR(e, topology->entities, reduction(| : crowded))
    crowded |= topology->uses[e] != checker->taken[e][0] + checker->taken[e][1];
  if (crowded) PetscCall(RefuseFacet(list, checker));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The pairs of a facet's edges, if it has this shape. Returns their number.
static int ListEdgePairs(const FacetWalk *walk, CurlewShape shape, EntityKey pairs[6]) {
  const CurlewReferenceCell *reference = walk->reference;
  PetscInt64 edges[4];
  int found = 0, count = 0;

  if (reference->entities[walk->side].shape != shape) return 0;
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
  PetscCall(CellListFindBoundary(list, list->topology.uses, &checker->boundary));
  for (PetscInt f = 0; f < checker->boundary.count; f++) {
    const FacetWalk walk = FacetWalkAt(list, checker->boundary.facets[f]);

    for (int i = ListEdgePairs(&walk, CURLEW_QUAD, pairs); i-- > 0;) {
      PetscCall(GrowArray(count, sizeof(EntityKey), &capacity, &checker->halves));
      checker->halves[count++] = pairs[i];
    }
  }
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  qsort(checker->halves, count, sizeof(EntityKey), EntityKeyCompare);
  for (PetscInt f = 0; f < checker->boundary.count; f++) {
    const FacetWalk walk = FacetWalkAt(list, checker->boundary.facets[f]);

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
  CallPhase("finding their order", CellListFindCurves(list, CellListGetBounds(list)));
  CallPhase("matching their entities", CellListMatch(list));
  if (list->periodicity != NOT_PERIODIC) PetscCall(CheckPeriodic(list));
  PetscCall(CheckFacets(list, checker));
  if (list->dim == 3 && (list->num_sets > 1 || list->sets[0].shape == CURLEW_PRISM))
    PetscCall(CheckQuadsMeetQuads(list, checker));
  if (whole) CallPhase("checking the pieces", CheckPieces(list, checker->handedness));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListCheck(CellList *list, bool whole) {
  Checker checker = {0};

  PetscFunctionBeginUser;
  const PetscErrorCode outcome = Check(list, whole, &checker);
  PetscCall(PetscFree(checker.handedness));
  PetscCall(PetscFree(checker.taken));
  PetscCall(PetscFree(checker.halves));
  PetscCall(PetscFree(checker.boundary.facets));
  PetscFunctionReturn(outcome);
}
