// How each cell is stretched.
#pragma once

#include "mesh/mesh.h"

enum { ALL_EDGES = UINT16_MAX };

typedef struct {
  float stretch;  // as in CellSizes
  uint16_t tied;  // see BadCell
  bool in_line;   // it is a prism, quad or hex that is thin only along parallel edges
} CellStretch;

// Both arrays are by cell; the first has the least heights.
PetscErrorCode MeasureStretches(Mesh mesh, const double widths[], CellStretch stretches[]);
