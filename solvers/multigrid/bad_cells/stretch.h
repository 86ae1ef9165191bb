// How each cell is stretched.
#pragma once

#include "mesh/mesh.h"

// A cell ties some of its vertices together: the ends of its short edges, or all if those do not explain why it is bad.
typedef struct {
  uint16_t edges;  // a bit for each
  bool oblique;    // unlike a flat prism, the cell is no product of a tied shape and an untied one
} Ties;

typedef struct {
  float stretch, left;  // as in CellSizes, and what patches leave of it
  Ties ties;
  bool upright;  // its least height is along its shortest edges
  bool in_line;  // a product whose ties are all parallel
} CellStretch;

CellStretch TieAllVertices(CellStretch cell, bool oblique);

// Both arrays are by cell; the first has the least heights.
PetscErrorCode MeasureStretches(Mesh mesh, const double widths[], CellStretch stretches[]);
