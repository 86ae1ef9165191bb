// Whether two panels touch, or one enters the other's cell.
#include "mesh/sources/contact/contact.h"

// Of the angle between two panels that may stand for one smooth surface: 50 degrees.
static const double smooth_cosine = 0.64;

// How far a panel may lie from the smooth surface that its neighbours suggest.
static double FacetingError(const Skin *skin, const Panel *panel) {
  double error = 0;

  for (BoxSearch near = SkinSearchNear(skin, panel); BoxSearchNext(&near);) {
    const Panel *other = &skin->panels[near.item];

    if (Dot3(panel->plane.normal, other->plane.normal) < smooth_cosine || !PanelFindSharedCorners(panel, other))
      continue;
    error = fmax(error, panel->size * Distance3(panel->plane.normal, other->plane.normal) / 4);
  }
  return error;
}

static Polygon PolygonOf(const Panel *panel) {
  Polygon polygon;

  polygon.count = panel->count;
  memcpy(polygon.corners, panel->corners, sizeof panel->corners);
  return polygon;
}

// The part of a that lies over b.
static Polygon FindShadow(const Panel *a, const Panel *b) {
  Polygon shadow = PolygonOf(a);

  for (int c = 0; c < b->count && shadow.count > 0; c++) {
    HalfSpace wall;
    double edge[3];

    memcpy(wall.origin, b->corners[c].x, sizeof wall.origin);
    Subtract3(b->corners[(c + 1) % b->count].x, wall.origin, edge);
    Cross(edge, b->plane.normal, wall.normal);
    PolygonClip(&shadow, &wall, 0);
  }
  return shadow;
}

// Tries one point of a, which faces b.
static PetscErrorCode TryFacingPoint(const Skin *skin, const Panel *a, const Panel *b, CellPoint point, bool joined,
                                     Contact *contact) {
  const double tolerance = fmin(a->tolerance, b->tolerance) + b->noise;
  double depths[MAX_SIDES];

  PetscFunctionBeginHot;
  if (a->bulge > 0) PetscCall(CellMapApply(a->map, a->cell_in_set, &point));
  const double height = HeightAbove(&b->plane, point.x);
  if (height > b->bulge + tolerance) {
    if (joined && b->bulge == 0 && height < FacetingError(skin, b) + FacetingError(skin, a)) *contact = PINCHED;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CellMapGetDepths(b->map, b->cell_in_set, point.x, depths));
  const double depth = depths[b->side], least = CellMapGetLeastDepth(b->map, depths);
  if (least >= -tolerance && depth <= tolerance)
    *contact = TOUCHING;
  else if (least > tolerance)
    *contact = depth <= FacetingError(skin, a) + FacetingError(skin, b) ? TOUCHING : OVERLAPPING;
  else if (joined && depth < 0 && -depth < fmax(b->bulge, a->bulge) / 4)
    *contact = PINCHED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The gap between flat panels is least at a corner of the part of one that lies over the other. Panels that share a
// vertex meet there by right, so only the middle counts.
static PetscErrorCode TryFacing(const Skin *skin, const Panel *a, const Panel *b, bool joined, Contact *contact) {
  const double least_share = joined ? 1e-2 : 1e-4;
  const Polygon shadow = FindShadow(a, b);
  double normal[3];

  PetscFunctionBeginHot;
  if (CornersGetNormal(shadow.count, shadow.corners, normal) <= least_share * a->area + a->noise * a->size)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TryFacingPoint(skin, a, b, CornersGetCentre(shadow.count, shadow.corners), joined, contact));
  for (int c = 0; c < shadow.count && !joined && *contact == APART; c++)
    PetscCall(TryFacingPoint(skin, a, b, shadow.corners[c], joined, contact));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The panel, drawn a little into its cell so that it is clear of every neighbour's.
static Polygon Withdraw(const Panel *panel, const Outline *outline) {
  const double share = 1e-4;
  const CellPoint centre = CornersGetCentre(panel->map->reference->vertices, outline->vertices);
  Polygon polygon = PolygonOf(panel);

  for (int c = 0; c < polygon.count; c++) polygon.corners[c] = CellPointBetween(&polygon.corners[c], &centre, share);
  return polygon;
}

// Looks for a point that is inside the cells of both, just behind a.
static PetscErrorCode TryEntering(const Skin *skin, const Panel *a, const Panel *b, const Outline outlines[2],
                                  Contact *contact) {
  Polygon part = Withdraw(a, &outlines[0]);

  PetscFunctionBeginHot;
  PolygonClip(&part, &b->plane, a->bulge + b->bulge);
  for (int side = 0; side < b->map->sides && part.count > 0; side++) {
    HalfSpace plane;

    if (side == b->side) continue;
    OutlineGetPlane(&outlines[1], side, skin->handedness[b->cell], &plane);
    PolygonClip(&part, &plane, 0);
  }
  if (part.count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const CellPoint centre = CornersGetCentre(part.count, part.corners);
  for (int c = -1; c < (a->bulge + b->bulge > 0 ? part.count : 0) && *contact == APART; c++) {
    CellPoint point = c < 0 ? centre : CellPointBetween(&part.corners[c], &centre, 0.01);
    double depths[MAX_SIDES];

    if (a->bulge > 0) PetscCall(CellMapApply(a->map, a->cell_in_set, &point));
    if (HeightAbove(&b->plane, point.x) > b->bulge) continue;
    PetscCall(CellMapGetDepths(b->map, b->cell_in_set, point.x, depths));
    if (CellMapGetLeastDepth(b->map, depths) > a->noise + b->noise) *contact = OVERLAPPING;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PanelsGetContact(const Skin *skin, const Panel *a, const Panel *b, Contact *contact) {
  const bool joined = PanelFindSharedCorners(a, b) != 0, flat = a->bulge + b->bulge == 0;
  const bool facing = Dot3(a->plane.normal, b->plane.normal) < -smooth_cosine;
  Outline outlines[2];

  PetscFunctionBeginHot;
  *contact = APART;
  if (a->cell == b->cell) PetscFunctionReturn(PETSC_SUCCESS);
  if (facing) PetscCall(TryFacing(skin, a->area < b->area ? a : b, a->area < b->area ? b : a, joined, contact));
  // Curved neighbours are most of the pairs, and their outlines always seem to meet.
  if (*contact != APART || (!flat && (joined || facing))) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(OutlineCreate(a->map, a->cell_in_set, &outlines[0]));
  PetscCall(OutlineCreate(b->map, b->cell_in_set, &outlines[1]));
  PetscCall(TryEntering(skin, a, b, outlines, contact));
  if (*contact == APART) PetscCall(TryEntering(skin, b, a, (Outline[]){outlines[1], outlines[0]}, contact));
  PetscFunctionReturn(PETSC_SUCCESS);
}
