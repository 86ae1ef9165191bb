// Where a tensor kernel keeps its cubes.
#pragma once

#include <petscsys.h>

typedef struct {
  int nodes[3], points[3];  // the most that any port has along each axis
  int cells;
} CubeShape;

// The stride along x is 1. The flags say whether neighbouring threads of a pass step along z first.
typedef struct {
  int y_stride, z_stride, cell_stride;
  PetscBool y_pass_z_first, x_pass_z_first;
} ScratchLayout;

ScratchLayout PackCubes(CubeShape shape);
// Pads a cell's cube, to at most `most` entries, so as to spread each pass over the banks of shared memory.
ScratchLayout SpreadOverBanks(CubeShape shape, int most);
