// The Hilbert curve in 2D and 3D.
#pragma once

#include <petscsys.h>

enum { HILBERT_LEVELS = 18 };

// The curve as an automaton. Its state is the corner at which it enters a cube and the axis along which it leaves it.
// A row for each state and child cube holds the child's state times 8 plus its turn among the children.
typedef struct {
  int dim;
  uint8_t rows[3 * 8 * 8];
} Hilbert;

Hilbert HilbertCreate(int dim);
// How far along the curve a point is, in 3 * HILBERT_LEVELS bits, from coordinates of HILBERT_LEVELS bits.
uint64_t HilbertPosition(const Hilbert *curve, const uint32_t point[3]);

// A part of a grid that the curve fills before it moves on, as wide as a power of two along each axis.
typedef struct {
  int state;
  PetscInt64 corner[3], width;
} HilbertBlock;

HilbertBlock HilbertCoverGrid(const PetscInt cubes[3]);
// Visits the blocks of at most this width inside another as the curve passes them, except those outside the grid.
typedef void BlockVisitor(void *context, const HilbertBlock *block);
void HilbertVisitBlocks(const Hilbert *curve, const PetscInt cubes[3], const HilbertBlock *within, PetscInt64 width,
                        BlockVisitor *visit, void *context);
