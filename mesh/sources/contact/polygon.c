#include "mesh/sources/contact/polygon.h"

CellPoint CellPointBetween(const CellPoint *a, const CellPoint *b, double share) {
  CellPoint point;

  for (int d = 0; d < 3; d++) {
    point.x[d] = a->x[d] + share * (b->x[d] - a->x[d]);
    point.reference[d] = a->reference[d] + share * (b->reference[d] - a->reference[d]);
  }
  return point;
}

CellPoint CornersGetCentre(int count, const CellPoint corners[]) {
  CellPoint centre = corners[0];

  for (int c = 1; c < count; c++) centre = CellPointBetween(&centre, &corners[c], 1.0 / (c + 1));
  return centre;
}

double CornersGetNormal(int count, const CellPoint corners[], double normal[3]) {
  normal[0] = normal[1] = normal[2] = 0;
  for (int c = 2; c < count; c++) {
    double from[3], to[3], product[3];

    Subtract3(corners[c - 1].x, corners[0].x, from);
    Subtract3(corners[c].x, corners[0].x, to);
    Cross(from, to, product);
    for (int d = 0; d < 3; d++) normal[d] += product[d];
  }
  return Normalize3(normal) / 2;
}

void PolygonClip(Polygon *polygon, const HalfSpace *half, double margin) {
  double heights[MAX_CORNERS];
  CellPoint kept[2 * MAX_CORNERS];
  int count = 0, above = 0;

  for (int c = 0; c < polygon->count; c++) {
    heights[c] = HeightAbove(half, polygon->corners[c].x) - margin;
    above += heights[c] > 0;
  }
  if (above == polygon->count) polygon->count = above = 0;
  if (above == 0) return;
  for (int c = 0; c < polygon->count; c++) {
    const int next = (c + 1) % polygon->count;

    if (heights[c] <= 0) kept[count++] = polygon->corners[c];
    if ((heights[c] > 0) == (heights[next] > 0)) continue;
    kept[count++] =
        CellPointBetween(&polygon->corners[c], &polygon->corners[next], heights[c] / (heights[c] - heights[next]));
  }
  polygon->count = count < MAX_CORNERS ? count : MAX_CORNERS;  // only rounding or a warp can make more
  memcpy(polygon->corners, kept, sizeof(CellPoint) * polygon->count);
}
