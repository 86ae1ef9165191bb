#include "forms/gather.h"

#include <curlew/hanging.h>

#include "forms/gather_kernels.h"
#include "runtime/launch.h"
#include "runtime/threads.h"

enum { UNKNOWNS_A_COPY = 1 << 22 };

static PetscErrorCode InterpolateHanging(Space space, int block, CellChoice cells, double unknowns[]) {
  const uint16_t *masks = space->mesh->blocks[block].masks;
  CurlewHalving halving;

  PetscFunctionBeginUser;
  if (!masks) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewElementGetHalving(space->elements[block], &halving));
  PARALLEL_FOR(column, (PetscCount)cells.count * space->components)
    CurlewHalvingConstrain(&halving, masks[ChosenCell(cells, column / space->components)], false, 1,
                           &unknowns[column * halving.info.size]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GatherCells(Discretization discretization, int block, CellChoice cells, Vec local, double unknowns[]) {
  CurlewBackend backend = discretization->backend;
  CurlewRestriction restriction = discretization->blocks[block].restriction;
  const CurlewLayout *layout = CurlewRestrictionGetLayout(restriction);
  const size_t size = (size_t)cells.count * layout->components * layout->nodes;
  CurlewIndices indices;
  const double *values;
  int32_t *list = NULL;
  double *gathered;

  PetscFunctionBeginUser;
  PetscCall(CurlewRestrictionGetIndices(restriction, CURLEW_DEVICE, &indices));
  if (cells.list) PetscCall(Upload(backend, cells.list, cells.count * sizeof *list, &list));
  PetscCall(AllocateArray(backend, size, &gathered));
  PetscCall(VecGetArrayReadAndMemType(local, &values, NULL));
  PetscCall(RUN(backend, GatherUnknowns, cells.count, list, cells.first, layout->nodes, layout->components,
                indices.offsets, indices.flips, indices.tridiagonal, values, gathered));
  PetscCall(VecRestoreArrayReadAndMemType(local, &values));
  PetscCall(CurlewCopy(backend, unknowns, gathered, size * sizeof *unknowns));
  PetscCall(CurlewFree(backend, &gathered));
  PetscCall(CurlewFree(backend, &list));
  PetscCall(InterpolateHanging(discretization->space, block, cells, unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GatherBlock(Discretization discretization, int block, Vec local, double unknowns[]) {
  const CurlewLayout *layout = CurlewRestrictionGetLayout(discretization->blocks[block].restriction);
  const PetscCount size = (PetscCount)layout->components * layout->nodes, step = UNKNOWNS_A_COPY / size;

  PetscFunctionBeginUser;
  for (PetscCount first = 0; first < layout->cells; first += step) {
    const CellChoice range = {(PetscInt)PetscMin(step, layout->cells - first), NULL, (PetscInt)first};
    PetscCall(GatherCells(discretization, block, range, local, &unknowns[first * size]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
