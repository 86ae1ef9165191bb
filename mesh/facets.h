// What an integral over a surface needs.
#pragma once

#include "mesh/mesh.h"

// The facets of a surface that are the same side of cells in one block. With J the cell's Jacobian at a point of the
// rule, the outward normal there lies along J^-T normal, and the point's area is weight |det J| |J^-T normal|.
typedef struct {
  int block, entity;  // as in a Facet
  PetscInt count;
  int32_t *cells;               // within the block, in the surface's order
  CurlewQuadrature quadrature;  // points in the reference cell; the weights sum to the side's area there
  double normal[3];             // outward in the reference cell, of length 1
} FacetBatch;

// Only those that are not empty on this rank.
typedef struct {
  int count;
  FacetBatch *batches;
} FacetBatches;

// Each side has the Gauss rule of this order for its shape. An inner surface has each facet twice, once from each cell.
PetscErrorCode FacetBatchesCreate(Mesh mesh, const Group *surface, int order, FacetBatches *all);
PetscErrorCode FacetBatchesDestroy(FacetBatches *all);
