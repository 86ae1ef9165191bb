// Whether two panels touch, or one enters the other's cell.
#include "mesh/sources/contact/skin.h"

// Of the angle between two panels that may stand for one smooth surface: 50 degrees.
static const double smooth_cosine = 0.64;

// How far a panel may lie from the smooth surface that it and its neighbours suggest.
static double FacetingError(const Skin *skin, const Panel *panel) {
  const bool curved = panel->map->set->degree > 1 && panel->bulge > 0;
  double error = 0;

  for (BoxSearch near = SkinSearchNear(skin, panel); BoxSearchNext(&near);) {
    const Panel *other = &skin->panels[near.item];

    if (Dot3(panel->plane.normal, other->plane.normal) < smooth_cosine || !PanelFindSharedCorners(panel, other))
      continue;
    const double turn = Distance3(panel->plane.normal, other->plane.normal);
    const double run = fmax(Distance3(panel->plane.origin, other->plane.origin), panel->size);
    error = fmax(error, curved ? other->bulge / 8 : turn / run * panel->size * panel->size / 4);
  }
  return error;
}

static bool AreFacing(const Panel *a, const Panel *b) {
  return Dot3(a->plane.normal, b->plane.normal) < -smooth_cosine;
}

static bool FacetingExplains(const Skin *skin, const Panel *a, const Panel *b, double distance) {
  return AreFacing(a, b) && distance <= FacetingError(skin, a) + FacetingError(skin, b);
}

static Polygon PolygonOf(const Panel *panel) {
  Polygon polygon;

  polygon.count = panel->count;
  memcpy(polygon.corners, panel->corners, sizeof panel->corners);
  return polygon;
}

// The part of a that lies over b, or nothing if that is too small to tell. Panels that are joined share a vertex.
static Polygon FindShadow(const Panel *a, const Panel *b, bool joined) {
  const double least_area = (joined ? 1e-2 : 1e-4) * fmin(a->area, b->area) + a->noise * a->size;
  Polygon shadow = PolygonOf(a);
  double normal[3];

  for (int c = 0; c < b->count && shadow.count > 0; c++) {
    HalfSpace wall;
    double edge[3];

    memcpy(wall.origin, b->corners[c].x, sizeof wall.origin);
    Subtract3(b->corners[(c + 1) % b->count].x, wall.origin, edge);
    Cross(edge, b->plane.normal, wall.normal);
    PolygonClip(&shadow, &wall, 0);
  }
  if (CornersGetNormal(shadow.count, shadow.corners, normal) <= least_area) shadow.count = 0;
  return shadow;
}

// Two panels that face each other.
typedef struct {
  const Skin *skin;
  const Panel *a, *b;
  bool joined;  // they share a vertex
  Contact contact;
  double depth;  // of the last point tried, behind b
} PanelPair;

// Tries one point of a.
static PetscErrorCode TryFacingPoint(PanelPair *trial, CellPoint point) {
  const Panel *a = trial->a, *b = trial->b;
  const double tolerance = fmin(a->tolerance, b->tolerance) + b->noise;
  double least = -INFINITY;

  PetscFunctionBeginHot;
  if (a->bulge > 0) PetscCall(CellMapApply(a->map, a->cell_in_set, &point));
  trial->depth = -HeightAbove(&b->plane, point.x);
  if (trial->depth >= -b->bulge - tolerance)
    PetscCall(CellMapGetDepths(b->map, b->cell_in_set, b->side, point.x, &trial->depth, &least));
  if (least >= -tolerance && trial->depth <= tolerance)
    trial->contact = TOUCHING;
  else if (least > tolerance)
    trial->contact = FacetingExplains(trial->skin, a, b, trial->depth) ? TOUCHING : OVERLAPPING;
  else if (trial->joined && trial->depth < 0 && FacetingExplains(trial->skin, a, b, -trial->depth))
    trial->contact = PINCHED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The gap between flat panels is least at a corner of the part of one that lies over the other, and an overlap shows
// just inside that. Panels that share a vertex meet there by right, so only the middle counts.
static PetscErrorCode TryFacing(const Skin *skin, const Panel *a, const Panel *b, bool joined, Contact *contact) {
  const Polygon shadow = FindShadow(a, b, joined);
  PanelPair trial = {.skin = skin, .a = a, .b = b, .joined = joined};

  PetscFunctionBeginHot;
  if (shadow.count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const CellPoint centre = CornersGetCentre(shadow.count, shadow.corners);
  PetscCall(TryFacingPoint(&trial, centre));
  const bool back_to_back = trial.depth > fmin(a->thickness, b->thickness) / 4;  // as across a thin wall
  for (int c = 0; c < shadow.count && !joined && !back_to_back && trial.contact == APART; c++) {
    PetscCall(TryFacingPoint(&trial, CellPointBetween(&shadow.corners[c], &centre, 0.01)));
    if (trial.contact == APART) PetscCall(TryFacingPoint(&trial, shadow.corners[c]));
  }
  *contact = trial.contact;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The panel, drawn a little into its cell so that it is clear of every neighbour's.
static Polygon Withdraw(const Panel *panel) {
  const double share = 1e-4;
  Polygon polygon = PolygonOf(panel);

  for (int c = 0; c < polygon.count; c++)
    polygon.corners[c] = CellPointBetween(&polygon.corners[c], &panel->centre, share);
  return polygon;
}

// What is just behind a, and within the outline of b's cell.
static Polygon FindIntrusion(const Panel *a, const Panel *b) {
  Polygon part = Withdraw(a);

  PolygonClip(&part, &b->plane, a->bulge + b->bulge);
  for (int side = 0; side < b->map->sides && part.count > 0; side++) {
    if (side != b->side) PolygonClip(&part, &b->walls[side], 0);
  }
  return part;
}

// Looks for a point that is inside the cells of both, just behind a.
static PetscErrorCode TryEntering(const Skin *skin, const Panel *a, const Panel *b, Contact *contact) {
  const Polygon part = FindIntrusion(a, b);

  PetscFunctionBeginHot;
  if (part.count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const CellPoint centre = CornersGetCentre(part.count, part.corners);
  for (int c = -1; c < (a->bulge + b->bulge > 0 ? part.count : 0) && *contact == APART; c++) {
    CellPoint point = c < 0 ? centre : CellPointBetween(&part.corners[c], &centre, 0.01);
    double depth, least;

    if (a->bulge > 0) PetscCall(CellMapApply(a->map, a->cell_in_set, &point));
    if (HeightAbove(&b->plane, point.x) > b->bulge) continue;
    PetscCall(CellMapGetDepths(b->map, b->cell_in_set, b->side, point.x, &depth, &least));
    if (least > a->noise + b->noise) *contact = FacetingExplains(skin, a, b, depth) ? TOUCHING : CROSSING;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Curved neighbours are most of the pairs, and their outlines always seem to meet.
static bool OutlinesCanTell(const Panel *a, const Panel *b, bool joined) {
  return a->bulge + b->bulge == 0 || !(joined || AreFacing(a, b));
}

bool PanelsMayMeet(const Panel *a, const Panel *b) {
  const bool joined = PanelFindSharedCorners(a, b) != 0;

  if (a->cell == b->cell) return false;
  if (AreFacing(a, b) && (FindShadow(a, b, joined).count > 0 || FindShadow(b, a, joined).count > 0)) return true;
  return OutlinesCanTell(a, b, joined) && (FindIntrusion(a, b).count > 0 || FindIntrusion(b, a).count > 0);
}

PetscErrorCode PanelsGetContact(const Skin *skin, const Panel *a, const Panel *b, Contact *contact) {
  const bool joined = PanelFindSharedCorners(a, b) != 0, flat = a->bulge + b->bulge == 0;
  const bool facing = AreFacing(a, b);
  const Panel *smaller = a->area < b->area ? a : b, *larger = smaller == a ? b : a;

  PetscFunctionBeginHot;
  *contact = APART;
  if (a->cell == b->cell) PetscFunctionReturn(PETSC_SUCCESS);
  if (facing) PetscCall(TryFacing(skin, smaller, larger, joined, contact));
  // Two copies of a curved surface may meet only at the vertices of either.
  if (facing && !flat && *contact == APART) PetscCall(TryFacing(skin, larger, smaller, joined, contact));
  if (*contact != APART || !OutlinesCanTell(a, b, joined)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TryEntering(skin, a, b, contact));
  if (*contact == APART) PetscCall(TryEntering(skin, b, a, contact));
  PetscFunctionReturn(PETSC_SUCCESS);
}
