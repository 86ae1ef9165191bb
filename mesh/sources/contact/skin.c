#include "mesh/sources/contact/skin.h"

double CellOutlineGetPlane(const CellOutline *outline, int side, int handedness, HalfSpace *plane) {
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

static PetscErrorCode AddPanel(const FacetWalk *walk, bool intended, Skin *skin) {
  // Gaps under this share of a side are rounding, unless they are a fair part of the cell's thickness too.
  const double share_of_size = 1e-7, share_of_thickness = 1e-3;
  const CellMap *map = &skin->maps[walk->set];
  const int side = SideOf(walk), handedness = skin->handedness[walk->cell] > 0 ? 1 : -1;
  double normal[3];
  CellPoint corners[4];
  CellOutline outline;

  PetscFunctionBeginHot;
  CellOutlineCreate(map, walk->cell_in_set, &outline);
  PetscCall(GrowArray(skin->count, sizeof(Panel), &skin->capacity, &skin->panels));
  Panel *panel = &skin->panels[skin->count++];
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
  panel->bulge = CellOutlineGetPlane(&outline, side, handedness, &panel->plane);
  for (int v = 0; v < walk->reference->vertices; v++)
    panel->thickness = fmax(panel->thickness, -HeightAbove(&panel->plane, outline.vertices[v].x));
  panel->tolerance = fmin(share_of_size * panel->size, share_of_thickness * panel->thickness) + panel->noise;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where the facet's first-numbered vertex is, as one cell has it.
static void LocateFacet(const FacetWalk *walk, const CellMap *map, double x[3]) {
  const int *loop = map->loops[SideOf(walk)], dim = walk->reference->dim;
  double vertices[CURLEW_MAX_VERTICES * 3];
  int first = loop[0];

  for (int c = 1; c < map->corners[SideOf(walk)]; c++) {
    if (walk->cell_entities[loop[c]] < walk->cell_entities[first]) first = loop[c];
  }
  NodeMapApply(&map->to_vertices, dim, map->set->nodes + (size_t)walk->cell_in_set * map->size * dim, vertices);
  for (int d = 0; d < 3; d++) x[d] = d < dim ? vertices[first * dim + d] : 0;
}

// A periodic facet is in a different place for each of its two cells.
static PetscErrorCode FindPeriodicFacets(const Skin *skin, const Topology *topology, bool periodic[]) {
  double(*places)[3];
  bool *seen;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(topology->entities, &places, topology->entities, &seen));
  for (FacetWalk walk = FacetWalkStart(skin->list, topology); FacetWalkNext(&walk);) {
    const int32_t facet = walk.cell_entities[walk.side];
    double x[3];

    LocateFacet(&walk, &skin->maps[walk.set], x);
    periodic[facet] = seen[facet] && Distance3(x, places[facet]) > RoundingOfCoordinates(3, x);
    memcpy(places[facet], x, sizeof x);
    seen[facet] = true;
  }
  PetscCall(PetscFree2(places, seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MarkSurfaces(const CellList *list, const Topology *topology, bool in_surface[]) {
  for (const Member *member = list->members; member < list->members + list->num_members; member++) {
    if (member->entity == WHOLE_CELL) continue;
    PetscInt cell = member->cell;
    const int s = CellListLocate(list, &cell);
    const size_t size = CurlewShapeGetCell(list->sets[s].shape)->first[list->dim];

    in_surface[topology->cell_entities[s][cell * size + member->entity]] = true;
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
  for (int32_t p = 0; p < skin->count; p++)
    leaves[p] = (BoxNode){.bounds = SkinSearchNear(skin, &skin->panels[p]).bounds, .item = p};
  PetscCall(BoxTreeCreate(skin->count, leaves, &skin->tree));
  PetscCall(PetscFree(leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkinCreate(const CellList *list, const Topology *topology, const int8_t handedness[], Skin *skin) {
  bool *periodic, *in_surface;  // by entity

  PetscFunctionBeginUser;
  *skin = (Skin){.list = list, .handedness = handedness};
  for (int s = 0; s < list->num_sets; s++) PetscCall(CellMapCreate(&list->sets[s], &skin->maps[s]));
  PetscCall(PetscCalloc2(topology->entities, &periodic, topology->entities, &in_surface));
  MarkSurfaces(list, topology, in_surface);
  if (list->periodicity != NOT_PERIODIC) PetscCall(FindPeriodicFacets(skin, topology, periodic));
  for (FacetWalk walk = FacetWalkStart(list, topology); FacetWalkNext(&walk);) {
    const int32_t facet = walk.cell_entities[walk.side];

    if (topology->uses[facet] == 1 || periodic[facet])
      PetscCall(AddPanel(&walk, periodic[facet] || in_surface[facet], skin));
  }
  PetscCall(PetscFree2(periodic, in_surface));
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
