// Whether a piece lies inside another, where no panels meet.
#include "mesh/sources/contact/skin.h"

// +1 if a ray along x leaves through the triangle, -1 if it enters, else 0.
static int CountCrossing(const double origin[3], const double *const corners[3]) {
  double offsets[3][3], distance = 0;
  int positive = 0, negative = 0;

  for (int c = 0; c < 3; c++) Subtract3(corners[c], origin, offsets[c]);
  for (int c = 0; c < 3; c++) {
    const double *from = offsets[(c + 1) % 3], *to = offsets[(c + 2) % 3];
    const double weight = from[1] * to[2] - from[2] * to[1];

    positive += weight > 0;
    negative += weight < 0;
    distance += weight * offsets[c][0];
  }
  return (positive == 3 && distance > 0) - (negative == 3 && distance < 0);
}

// The number of cells over a point, if they were all straight.
static int CountLayers(const Skin *skin, const double x[3]) {
  BoxSearch ray = {.tree = skin->tree, .bounds = {{x[0], x[1], x[2]}, {INFINITY, x[1], x[2]}}};
  int layers = 0;

  while (BoxSearchNext(&ray)) {
    const CellPoint *corners = skin->panels[ray.item].corners;

    for (int c = 2; c < skin->panels[ray.item].count; c++)
      layers += CountCrossing(x, (const double *[]){corners[0].x, corners[c - 1].x, corners[c].x});
  }
  return layers;
}

static PetscErrorCode Holds(const CellMap *map, PetscInt cell, const double x[3], bool *holds) {
  BoundingBox bounds = BoundsCreateEmpty(), point = BoundsCreateEmpty();
  double depth, least, bulge = 0;
  CellOutline outline;

  PetscFunctionBeginHot;
  CellOutlineCreate(map, cell, &outline);
  for (int side = 0; side < map->sides; side++) bulge = PetscMax(bulge, outline.bulges[side]);
  for (int v = 0; v < map->reference->vertices; v++) BoundsInclude(&bounds, outline.vertices[v].x, bulge);
  BoundsInclude(&point, x, 0);
  *holds = false;
  if (!BoundsMeet(&bounds, &point)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CellMapGetDepths(map, cell, 0, x, &depth, &least));
  *holds = least >= 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The vertices' weights are irregular, so that a ray from the point misses the edges and diagonals of any grid.
static CellPoint ChooseInnerPoint(const Panel *panel) {
  CellOutline outline;

  CellOutlineCreate(panel->map, panel->cell_in_set, &outline);
  CellPoint point = outline.vertices[0];
  for (int v = 1; v < panel->map->reference->vertices; v++)
    point = CellPointBetween(&point, &outline.vertices[v], 1 / (v + 1 + sin(v * v) / 3));
  return point;
}

bool SkinSeemsExposed(const Skin *skin, const Panel *panel) {
  return CountLayers(skin, ChooseInnerPoint(panel).x) == 1;
}

PetscErrorCode SkinFindCover(const Skin *skin, const Panel *panel, PetscInt *cover) {
  CellPoint point = ChooseInnerPoint(panel);

  PetscFunctionBeginUser;
  *cover = -1;
  PetscCall(CellMapApply(panel->map, panel->cell_in_set, &point));
  for (PetscInt cell = 0; cell < CellListCount(skin->list) && *cover < 0; cell++) {
    PetscInt cell_in_set = cell;
    const CellMap *map = &skin->maps[CellListLocate(skin->list, &cell_in_set)];
    bool holds = false;

    PetscCall(Holds(map, cell_in_set, point.x, &holds));
    if (holds && cell != panel->cell) *cover = cell;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
