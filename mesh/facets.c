#include "mesh/facets.h"

#include <curlew/unknowns.h>

#include "mesh/vectors.h"

// Returns how much the frame stretches areas.
static double FindNormal(const CurlewFrame *frame, double normal[3]) {
  const double up[3] = {0, 0, 1}, inside[3] = {-0.5, -0.5, -0.5};  // the second is in every reference cell

  Cross(frame->axes[0], frame->dim == 2 ? frame->axes[1] : up, normal);
  const double length = sqrt(Dot3(normal, normal)), outward = Dot3(normal, frame->center) - Dot3(normal, inside);
  for (int d = 0; d < 3; d++) normal[d] /= copysign(length, outward);
  return length;
}

static PetscErrorCode SetRule(CurlewShape shape, int order, FacetBatch *batch) {
  const CurlewFrame frame = CurlewShapeGetFrame(shape, batch->entity, 0);
  const double stretch = FindNormal(&frame, batch->normal);
  CurlewQuadrature *rule = &batch->quadrature;
  double *points;

  PetscFunctionBeginUser;
  PetscCall(CurlewQuadratureCreate(CurlewShapeGetEntityShape(shape, batch->entity), CURLEW_GAUSS, order, rule));
  PetscCall(PetscMalloc1((size_t)rule->size * frame.cell_dim, &points));
  CurlewFrameMap(&frame, rule->size, rule->points, points);
  PetscCall(PetscFree(rule->points));
  rule->points = points;
  rule->dim = frame.cell_dim;
  for (int q = 0; q < rule->size; q++) rule->weights[q] *= stretch;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Counts the batch's cells, and lists them if it has room.
static void CollectCells(const Group *surface, FacetBatch *batch) {
  batch->count = 0;
  for (PetscInt f = 0; f < surface->count; f++) {
    const Facet facet = surface->facets[f];

    if (facet.block != batch->block || facet.entity != batch->entity) continue;
    if (batch->cells) batch->cells[batch->count] = facet.cell;
    batch->count++;
  }
}

PetscErrorCode FacetBatchesCreate(Mesh mesh, const Group *surface, int order, FacetBatches *all) {
  PetscFunctionBeginUser;
  all->count = 0;
  PetscCall(PetscMalloc1((size_t)mesh->num_blocks * CURLEW_MAX_ENTITIES, &all->batches));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const int *first = CurlewShapeGetCell(mesh->blocks[b].shape)->first;

    for (int side = first[mesh->dim - 1]; side < first[mesh->dim]; side++) {
      FacetBatch batch = {.block = b, .entity = side};

      CollectCells(surface, &batch);
      if (batch.count == 0) continue;
      PetscCall(SetRule(mesh->blocks[b].shape, order, &batch));
      PetscCall(PetscMalloc1(batch.count, &batch.cells));
      CollectCells(surface, &batch);
      all->batches[all->count++] = batch;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FacetBatchesDestroy(FacetBatches *all) {
  PetscFunctionBeginUser;
  for (int i = 0; i < all->count; i++) {
    PetscCall(PetscFree(all->batches[i].cells));
    PetscCall(CurlewQuadratureDestroy(&all->batches[i].quadrature));
  }
  PetscCall(PetscFree(all->batches));
  all->count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
