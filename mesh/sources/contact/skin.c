#include "mesh/sources/contact/skin.h"

// The plane of a cell's side, whose normal points outwards. Returns the most by which the side leaves it.
static double FindPlane(const CellOutline *outline, int side, int handedness, HalfSpace *plane) {
  CellPoint corners[4];
  const int count = CellOutlineGetCorners(outline, side, corners);

  CornersGetNormal(count, corners, plane->normal);
  for (int d = 0; d < 3; d++) plane->normal[d] *= handedness;
  memcpy(plane->origin, CornersGetCentre(count, corners).x, sizeof plane->origin);
  const double warp = fabs(HeightAbove(plane, corners[0].x));
  return outline->bulges[side] + (warp > outline->noise ? warp : 0);
}

static int SideOf(const FacetWalk *walk) {
  return walk->side - walk->reference->first[walk->reference->dim - 1];
}

static void DescribePanel(const Skin *skin, const FacetWalk *walk, int handedness, bool intended, Panel *panel) {
  // Gaps under this share of a side are rounding, unless they are a fair part of the cell's thickness too.
  const double share_of_size = 1e-7, share_of_thickness = 1e-3;
  const CellMap *map = &skin->maps[walk->set];
  const int side = SideOf(walk);
  double normal[3];
  CellPoint corners[4];
  CellOutline outline;

  CellOutlineCreate(map, walk->cell_in_set, &outline);
  *panel = (Panel){.map = map,
                   .cell = walk->cell,
                   .cell_in_set = walk->cell_in_set,
                   .cell_entities = walk->cell_entities,
                   .side = side,
                   .count = CellOutlineGetCorners(&outline, side, corners),
                   .noise = outline.noise,
                   .intended = intended};
  for (int c = 0; c < panel->count; c++) {
    const int from = handedness > 0 ? c : panel->count - 1 - c;

    panel->corners[c] = corners[from];
    panel->vertices[c] = walk->cell_entities[map->loops[side][from]];
    panel->size = PetscMax(panel->size, Distance3(corners[c].x, corners[(c + 1) % panel->count].x));
  }
  panel->area = CornersGetNormal(panel->count, corners, normal);
  for (int s = 0; s < map->sides; s++) {
    const double bulge = FindPlane(&outline, s, handedness, &panel->walls[s]);
    if (s == side) panel->bulge = bulge;
  }
  panel->plane = panel->walls[side];
  panel->centre = CornersGetCentre(walk->reference->vertices, outline.vertices);
  for (int v = 0; v < walk->reference->vertices; v++)
    panel->thickness = fmax(panel->thickness, -HeightAbove(&panel->plane, outline.vertices[v].x));
  panel->tolerance = fmin(share_of_size * panel->size, share_of_thickness * panel->thickness) + panel->noise;
}

// Where the facet's first-numbered vertex is, as one cell has it.
static void LocateFacet(const Skin *skin, Facet facet, double x[3]) {
  const FacetWalk walk = FacetWalkAt(skin->list, facet);
  const CellMap *map = &skin->maps[walk.set];
  const int *loop = map->loops[SideOf(&walk)], dim = walk.reference->dim;
  double vertices[CURLEW_MAX_VERTICES * 3];
  int first = loop[0];

  for (int c = 1; c < map->corners[SideOf(&walk)]; c++) {
    if (walk.cell_entities[loop[c]] < walk.cell_entities[first]) first = loop[c];
  }
  NodeMapApply(&map->to_vertices, dim, map->set->nodes + (size_t)walk.cell_in_set * map->size * dim, vertices);
  for (int d = 0; d < 3; d++) x[d] = d < dim ? vertices[first * dim + d] : 0;
}

static bool LieApart(const Skin *skin, Facet a, Facet b) {
  double x[3], y[3];

  LocateFacet(skin, a, x);
  LocateFacet(skin, b, y);
  return Distance3(x, y) > RoundingOfCoordinates(3, x);
}

// A periodic facet is in a different place for each of its two cells, and is open from both.
static PetscErrorCode OpenPeriodicFacets(const Skin *skin, uint8_t uses[], bool intended[]) {
  const CellList *list = skin->list;
  Facet *seen;  // by entity; no facet is entity 0 of its cell

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(list->topology.entities, &seen));
  for (int s = 0; s < list->num_sets; s++) {
    const int *first = skin->maps[s].reference->first;
    PetscInt count;
    Pick *cells;

    PetscCall(CellSetPickJoined(&list->sets[s], list->joined, &count, &cells));
    for (PetscInt p = 0; p < count; p++)
      for (int side = first[list->dim - 1]; side < first[list->dim]; side++) {
        const Facet here = {cells[p].item, (int16_t)s, (int16_t)side};
        const int32_t facet = FacetWalkAt(list, here).cell_entities[side];

        if (seen[facet].entity && LieApart(skin, here, seen[facet])) uses[facet] = intended[facet] = true;
        seen[facet] = here;
      }
    PetscCall(PetscFree(cells));
  }
  PetscCall(PetscFree(seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MarkSurfaces(const CellList *list, bool in_surface[]) {
  PARALLEL_FOR(m, list->num_members) {
    const Member *member = &list->members[m];

    if (member->entity == WHOLE_CELL) continue;
    PetscInt cell = member->cell;
    const int s = CellListLocate(list, &cell);
    const size_t size = CurlewShapeGetCell(list->sets[s].shape)->first[list->dim];

    STORE_SHARED(in_surface[list->sets[s].entities[cell * size + member->entity]], true);
  }
}

// The box reaches a little into the cell, to meet a parallel panel that has just passed this one.
BoxSearch SkinSearchNear(const Skin *skin, const Panel *panel) {
  const double reach = 1e-2 * panel->thickness;
  BoxSearch search = {.tree = skin->tree, .bounds = BoundsCreateEmpty()};

  for (int c = 0; c < panel->count; c++) {
    double behind[3];

    for (int d = 0; d < 3; d++) behind[d] = panel->corners[c].x[d] - reach * panel->plane.normal[d];
    BoundsInclude(&search.bounds, panel->corners[c].x, panel->bulge + panel->tolerance);
    BoundsInclude(&search.bounds, behind, 0);
  }
  return search;
}

static PetscErrorCode CreateTree(Skin *skin) {
  BoxNode *leaves;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(skin->count, &leaves));
  PARALLEL_FOR(p, skin->count)
    leaves[p] = (BoxNode){.bounds = SkinSearchNear(skin, &skin->panels[p]).bounds, .item = (int32_t)p};
  PetscCall(BoxTreeCreate(skin->count, leaves, &skin->tree));
  PetscCall(PetscFree(leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkinCreate(const CellList *list, const int8_t handedness[], Skin *skin) {
  const PetscInt entities = list->topology.entities;
  uint8_t *uses;
  bool *intended;
  Group open;

  PetscFunctionBeginUser;
  *skin = (Skin){.list = list};
  for (int s = 0; s < list->num_sets; s++) PetscCall(CellMapCreate(&list->sets[s], &skin->maps[s]));
  PetscCall(PetscMalloc2(entities, &uses, entities, &intended));
  ParallelCopy(uses, list->topology.uses, entities);
  ParallelFill(intended, false, entities);
  MarkSurfaces(list, intended);
  if (list->periodicity != NOT_PERIODIC) PetscCall(OpenPeriodicFacets(skin, uses, intended));
  PetscCall(CellListFindBoundary(list, uses, &open));
  skin->count = open.count;
  PetscCall(PetscMalloc1(skin->count, &skin->panels));
  PARALLEL_FOR(p, skin->count) {
    const FacetWalk walk = FacetWalkAt(list, open.facets[p]);

    DescribePanel(skin, &walk, handedness[walk.cell], intended[walk.cell_entities[walk.side]], &skin->panels[p]);
  }
  PetscCall(PetscFree(open.facets));
  PetscCall(PetscFree2(uses, intended));
  PetscCall(CreateTree(skin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkinDestroy(Skin *skin) {
  PetscFunctionBeginUser;
  for (int s = 0; s < skin->list->num_sets; s++) PetscCall(CellMapDestroy(&skin->maps[s]));
  PetscCall(PetscFree(skin->panels));
  PetscCall(PetscFree(skin->tree));
  PetscFunctionReturn(PETSC_SUCCESS);
}

unsigned PanelFindSharedCorners(const Panel *a, const Panel *b) {
  unsigned shared = 0;

  for (int i = 0; i < a->count; i++) {
    for (int j = 0; j < b->count; j++) shared |= (unsigned)(a->vertices[i] == b->vertices[j]) << i;
  }
  return shared;
}
