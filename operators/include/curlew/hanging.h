// Quads and hexes that meet coarser cells, and so have hanging nodes.
#pragma once

#include <curlew/element.h>

// A constrained cell is the child at one vertex of its parent. On each of its sides and edges that hangs, ends and
// borders included, it is given the parent's unknowns, and interpolates its own from them. Its mask has three bits in
// each of these groups, by axis. A mask with no side and no edge constrains nothing.
enum {
  CURLEW_MASK_CHILD = 0,  // the cell is in the parent's upper half along the axis
  CURLEW_MASK_SIDES = 3,  // the side across the axis, at that vertex, hangs
  CURLEW_MASK_EDGES = 6,  // in 3D, the edge along the axis, at that vertex, hangs
  CURLEW_MASK_BITS = 9
};

// Fills matrix[size][size], from values at the nodes of a rule on a segment to those on its lower half. Gauss nodes
// carry tangential components, which shrink with the segment.
PetscErrorCode CurlewLineHalve(CurlewRule rule, int size, double matrix[]);

// What an element needs to take a parent's unknowns to a child's, on the host.
typedef struct {
  CurlewElementInfo info;
  double matrices[2][(CURLEW_MAX_DEGREE + 1) * (CURLEW_MAX_DEGREE + 1)];  // by CurlewRule
} CurlewHalving;

PetscErrorCode CurlewElementGetHalving(CurlewElement element, CurlewHalving *halving);
// Applies a mask, or its transpose, in place to one component of a cell, whose unknowns lie `stride` apart. With
// CURLEW_WHOLE_CELL in the mask, all of them are the parent's and become the child's.
enum { CURLEW_WHOLE_CELL = 1 << CURLEW_MASK_BITS };
void CurlewHalvingConstrain(const CurlewHalving *halving, unsigned mask, bool transpose, size_t stride,
                            double unknowns[]);
