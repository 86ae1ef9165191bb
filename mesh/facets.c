#include "mesh/facets.h"

#include <curlew/hanging.h>
#include <curlew/unknowns.h>

#include "mesh/shapes.h"
#include "mesh/vectors.h"
#include "operators/runtime/threads.h"

void SurfaceMarkEntities(Mesh mesh, const Group *surface, const int32_t by_facet[], int32_t value, int32_t values[]) {
  Closures closures[CURLEW_NUM_SHAPES];

  for (int b = 0; b < mesh->num_blocks; b++) closures[mesh->blocks[b].shape] = ShapeGetClosures(mesh->blocks[b].shape);
  PARALLEL_FOR(f, surface->count) {
    const Facet facet = surface->facets[f];
    const int32_t *entities = CellGetEntities(&mesh->blocks[facet.block], facet.cell);

    for (uint32_t parts = closures[mesh->blocks[facet.block].shape].of[facet.entity]; parts; parts &= parts - 1)
      STORE_SHARED(values[entities[__builtin_ctz(parts)]], by_facet ? by_facet[f] : value);
  }
}

// Returns how much the frame stretches areas.
static double FindNormal(const CurlewFrame *frame, double normal[3]) {
  const double up[3] = {0, 0, 1}, inside[3] = {-0.5, -0.5, -0.5};  // the second is in every reference cell

  Cross(frame->axes[0], frame->dim == 2 ? frame->axes[1] : up, normal);
  const double length = sqrt(Dot3(normal, normal)), outward = Dot3(normal, frame->center) - Dot3(normal, inside);
  for (int d = 0; d < 3; d++) normal[d] /= copysign(length, outward);
  return length;
}

static PetscErrorCode SetRule(CurlewShape shape, int order, double share, FacetBatch *batch) {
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
  for (int q = 0; q < rule->size; q++) rule->weights[q] *= share * stretch;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Facets of different kinds are in different batches. A kind is a mask and these flags.
enum { HALVED = 1 << CURLEW_MASK_BITS, LEFT_OUT = 2 * HALVED };

// Counts the batch's cells, and lists them if it has room. Returns the next kind that its side has.
static unsigned CollectCells(const Group *surface, const unsigned kinds[], unsigned kind, FacetBatch *batch) {
  unsigned next = LEFT_OUT;

  batch->count = 0;
  for (PetscInt f = 0; f < surface->count; f++) {
    const Facet facet = surface->facets[f];
    const unsigned own = kinds ? kinds[f] : 0;

    if (facet.block != batch->block || facet.entity != batch->entity) continue;
    if (own > kind) next = PetscMin(next, own);
    if (own != kind) continue;
    if (batch->cells) batch->cells[batch->count] = facet.cell;
    batch->count++;
  }
  return next;
}

static PetscErrorCode CreateBatches(Mesh mesh, const Group *surface, const unsigned kinds[], int order,
                                    FacetBatches *all) {
  PetscFunctionBeginUser;
  *all = (FacetBatches){0, NULL};
  for (int b = 0; b < mesh->num_blocks; b++) {
    const int *first = CurlewShapeGetCell(mesh->blocks[b].shape)->first;

    for (int side = first[mesh->dim - 1]; side < first[mesh->dim]; side++)
      for (unsigned kind = 0, next; kind < LEFT_OUT; kind = next) {
        FacetBatch batch = {.block = b, .entity = side, .mask = kind % HALVED};

        next = CollectCells(surface, kinds, kind, &batch);
        if (batch.count == 0) continue;
        PetscCall(SetRule(mesh->blocks[b].shape, order, kind & HALVED ? 0.5 : 1, &batch));
        PetscCall(PetscMalloc1(batch.count, &batch.cells));
        CollectCells(surface, kinds, kind, &batch);
        PetscCall(PetscRealloc((all->count + 1) * sizeof batch, &all->batches));
        all->batches[all->count++] = batch;
      }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FacetBatchesCreate(Mesh mesh, const Group *surface, int order, FacetBatches *all) {
  return CreateBatches(mesh, surface, NULL, order, all);
}

// The least mask that constrains the facet as its cell's does. A facet of a surface lies in a side of the cell's
// parent, so it holds the vertex at which the mask's sides and edges meet.
static unsigned FindMask(Mesh mesh, Facet facet) {
  const CellBlock *block = &mesh->blocks[facet.block];
  if (!block->masks) return 0;
  const CurlewFrame frame = CurlewShapeGetFrame(block->shape, facet.entity, 0);
  const unsigned mask = block->masks[facet.cell];
  const int across = frame.center[0] != 0 ? 0 : frame.center[1] != 0 ? 1 : 2;
  const unsigned side = mask & 1U << (CURLEW_MASK_SIDES + across);
  unsigned hanging = side;

  for (int step = 1; step < 3 && mesh->dim == 3 && !side; step++) {
    const int along = (across + step) % 3, third = 3 - across - along;
    if ((mask >> (CURLEW_MASK_EDGES + along) | mask >> (CURLEW_MASK_SIDES + third)) & 1)
      hanging |= 1U << (CURLEW_MASK_EDGES + along);
  }
  return hanging ? hanging | mask % (1U << CURLEW_MASK_SIDES) : 0;
}

PetscErrorCode FacetBatchesCreateOnce(Mesh mesh, const Group *surface, int order, FacetBatches *all) {
  const int whole = 1 << (mesh->dim - 1);  // hanging facets that cover their parent
  unsigned *kinds;
  int *covers;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(surface->count + 1, &kinds, mesh->entities + 1, &covers));
  for (PetscInt f = 0; f < surface->count; f++) {
    const Facet facet = surface->facets[f];
    if (GroupHasImage(surface, f)) continue;
    covers[FacetGetEntity(mesh, facet)] +=
        CellBorrows(&mesh->blocks[facet.block], facet.cell, facet.entity) ? 1 : whole;
  }
  PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_SUM, covers));
  for (PetscInt f = 0; f < surface->count; f++) {
    const bool twice = covers[FacetGetEntity(mesh, surface->facets[f])] > whole;
    kinds[f] = GroupHasImage(surface, f) ? LEFT_OUT : FindMask(mesh, surface->facets[f]) | (twice ? HALVED : 0);
  }
  PetscCall(CreateBatches(mesh, surface, kinds, order, all));
  PetscCall(PetscFree2(kinds, covers));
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
