// The exact shape of single cells. A 2D cell counts as a column along z, so that one geometry serves both dimensions.
#pragma once

#include "mesh/cells/geometry.h"
#include "mesh/sources/contact/polygon.h"

enum { MAX_SIDES = 6 };

// For the cells of one set. Sides count from 0.
typedef struct {
  const CellSet *set;
  const CurlewReferenceCell *reference;
  int size, sides;              // nodes and sides of a cell
  HalfSpace halves[MAX_SIDES];  // whose meet is the reference cell
  int loops[MAX_SIDES][4];      // each side's vertices, anticlockwise from outside; a segment's are there and back
  int corners[MAX_SIDES];       // in each loop
  CurlewElement element;
  const double *references;  // the element's nodes
  NodeMap to_vertices, from_vertices;
  double *table;  // values and derivatives at one point
} CellMap;

PetscErrorCode CellMapCreate(const CellSet *set, CellMap *map);
PetscErrorCode CellMapDestroy(CellMap *map);

// What a cell's vertices say of it, and how far it departs from that.
typedef struct {
  const CellMap *map;
  CellPoint vertices[CURLEW_MAX_VERTICES];
  double bulges[MAX_SIDES];  // bounds on the distance of each side from that which its vertices span
  double noise;              // the rounding in a coordinate
} CellOutline;

void CellOutlineCreate(const CellMap *map, PetscInt cell, CellOutline *outline);
// Anticlockwise from outside if the cell is right-handed. Returns their number.
int CellOutlineGetCorners(const CellOutline *outline, int side, CellPoint corners[4]);

// Sets the point's position from its reference coordinates.
PetscErrorCode CellMapApply(const CellMap *map, PetscInt cell, CellPoint *point);
// How far x lies inside one side of the cell, and inside the nearest: exact near that side, and -INFINITY if x is far
// outside the cell.
PetscErrorCode CellMapGetDepths(const CellMap *map, PetscInt cell, int side, const double x[3], double *depth,
                                double *least);
