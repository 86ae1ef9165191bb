// What an integral over a surface needs.
#pragma once

#include "mesh/mesh.h"

// Sets values[entity] for each facet of a surface, and its edges and vertices: to that of the facet, or else to
// `value`.
void SurfaceMarkEntities(Mesh mesh, const Group *surface, const int32_t by_facet[], int32_t value, int32_t values[]);

// The facets of a surface that are the same side of cells in one block. With J the cell's Jacobian at a point of the
// rule, the outward normal there lies along J^-T normal, and the point's area is weight |det J| |J^-T normal|.
typedef struct {
  int block, entity;  // as in a Facet
  PetscInt count;
  int32_t *cells;               // within the block, in the surface's order
  CurlewQuadrature quadrature;  // points in the reference cell; the weights sum to the side's area there
  double normal[3];             // outward in the reference cell, of length 1
  unsigned mask;                // see FacetBatchesCreateOnce
} FacetBatch;

// Only those that are not empty on this rank.
typedef struct {
  int count;
  FacetBatch *batches;
} FacetBatches;

// Each side has the Gauss rule of this order for its shape. An inner surface has each facet twice, once from each cell.
PetscErrorCode FacetBatchesCreate(Mesh mesh, const Group *surface, int order, FacetBatches *all);
// Collective. Here each facet counts once: the two sides of an inner one have half the weights, and periodic images are
// left out. The cells of a batch also agree in what hangs on that side, which `mask` gives as in curlew/hanging.h.
PetscErrorCode FacetBatchesCreateOnce(Mesh mesh, const Group *surface, int order, FacetBatches *all);
PetscErrorCode FacetBatchesDestroy(FacetBatches *all);
