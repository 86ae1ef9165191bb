// Convex polygons in space, which need be only nearly flat.
#pragma once

#include "mesh/vectors.h"

// The points x with Dot3(normal, x - origin) <= 0.
typedef struct {
  double origin[3], normal[3];
} HalfSpace;

static inline double HeightAbove(const HalfSpace *half, const double x[3]) {
  double offset[3];

  Subtract3(x, half->origin, offset);
  return Dot3(half->normal, offset);
}

// A point of a cell: where it is, and where it is in the reference cell.
typedef struct {
  double x[3], reference[3];
} CellPoint;

enum { MAX_CORNERS = 12 };

typedef struct {
  int count;
  CellPoint corners[MAX_CORNERS];
} Polygon;

// The point that is `share` of the way from a to b.
CellPoint CellPointBetween(const CellPoint *a, const CellPoint *b, double share);
CellPoint CornersGetCentre(int count, const CellPoint corners[]);
// Returns the area. The unit normal follows the right-hand rule.
double CornersGetNormal(int count, const CellPoint corners[], double normal[3]);
// Keeps what is at most `margin` above the half space.
void PolygonClip(Polygon *polygon, const HalfSpace *half, double margin);
