// Divides a lattice of cells among ranks by recursive bisection, without communicating.
#pragma once

#include <petscsys.h>

// The first three axes count cubes along x, y and z, and the last counts the cells of a cube.
enum { LATTICE_AXES = 4 };

// Lists the cells of one rank, as ids from PetscMalloc: cube by cube along a Hilbert curve. An id is the cube's number,
// x fastest, times the cells of a cube, plus the cell's. The ranks' counts differ by at most one.
PetscErrorCode LatticeListShare(int dim, const PetscInt sizes[LATTICE_AXES], int rank, int ranks, PetscInt *count,
                                PetscInt64 **ids);

// Some ranks' part is cut in this layer of cubes. The cut of the first ranks' half follows, and `first_ranks` places
// on that of the others'. There is no cut if that is 0.
typedef struct {
  int first_ranks, axis;
  PetscInt layer;
} LatticeCut;

// The cuts that give those shares, from PetscMalloc. That of the whole lattice comes first.
PetscErrorCode LatticeListCuts(int dim, const PetscInt sizes[LATTICE_AXES], int ranks, LatticeCut **cuts);
