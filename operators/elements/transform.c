// How an entity's unknowns change with its frame. A symmetry of the shape takes nodes to nodes, and axes to sums of
// axes with factors -1, 0 and 1; the transforms are read off from that.
#include "internal.h"

// The cell's axis `own` is the sum over `shared` of this factor times the frame's axis `shared`. The frame's
// determinant is 1 or -1, so its inverse is whole.
static int8_t AxisFactor(const CurlewFrame *frame, int own, int shared) {
  const double(*a)[3] = frame->axes;
  if (frame->dim == 1) return (int8_t)a[0][0];
  const double determinant = a[0][0] * a[1][1] - a[0][1] * a[1][0];
  return (int8_t)((own == shared ? 1 : -1) * a[1 - shared][1 - own] * determinant);
}

// `images` holds the nodes of the shared unknowns in the cell's frame.
static PetscErrorCode DeriveTransform(const CurlewUnknowns *unknowns, bool oriented, const CurlewFrame *frame,
                                      const double images[], int i, CurlewTransform *transform) {
  const int dim = unknowns->dim, *axes = unknowns->axes;
  int first = 0, matches = 0;

  PetscFunctionBeginUser;
  for (int j = unknowns->size - 1; j >= 0; j--)
    if (SamePoint(dim, &unknowns->nodes[(size_t)i * dim], &images[(size_t)j * dim])) {
      first = j;
      matches++;
    }
  PetscCheck(matches == 1 || matches == 2, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The nodes are not symmetric");
  *transform = (CurlewTransform){.source = matches == 2 ? first + axes[i] : first, .mix = {0, 1, 0}};
  for (int j = first; oriented && j < first + matches; j++)
    transform->mix[1 + j - transform->source] = AxisFactor(frame, axes[i], axes[j]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeriveTransforms(CurlewShape shape, bool oriented, CurlewUnknowns *unknowns) {
  const int size = unknowns->size, orientations = CurlewShapeCountOrientations(shape);
  const CurlewEntity whole = {shape, {0, 1, 2, 3}};
  double *images;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1((size_t)orientations * size, &unknowns->transforms));
  PetscCall(PetscCalloc1((size_t)size * unknowns->dim + 1, &images));
  for (int orientation = 0; orientation < orientations; orientation++) {
    const CurlewFrame frame = EntityFrame(CurlewShapeGetCell(shape), &whole, orientation);
    CurlewFrameMap(&frame, size, unknowns->nodes, images);
    for (int i = 0; i < size; i++) {
      CurlewTransform *transform = &unknowns->transforms[orientation * size + i];
      PetscCall(DeriveTransform(unknowns, oriented, &frame, images, i, transform));
      if (transform->mix[0] || transform->mix[2]) unknowns->paired = PETSC_TRUE;
    }
  }
  PetscCall(PetscFree(images));
  PetscFunctionReturn(PETSC_SUCCESS);
}
