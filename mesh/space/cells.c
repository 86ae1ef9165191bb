// Between a local vector and the cells' own unknowns, on the host.
#include <curlew/hanging.h>

#include "mesh/space/internal.h"

// Some cells of a block, whose unknowns have a column for each component of each cell.
typedef struct {
  Space space;
  int block;
  PetscInt count;
  const int32_t *cells;  // or NULL for the first `count`
  size_t function_stride, column_stride;
} CellSelection;

typedef enum { GATHER, SET } Transfer;

static CellSelection WholeBlock(Space space, int block) {
  return (CellSelection){space, block, space->mesh->blocks[block].cells,
                         NULL,  1,     CurlewElementGetInfo(space->elements[block])->size};
}

// What the unknown at entry k + shift of the indices adds to the cell's unknown k.
static inline double Share(const CurlewIndices *indices, size_t k, int shift) {
  if (indices->tridiagonal) return indices->tridiagonal[3 * k + 1 + shift];
  return indices->flips && indices->flips[k] ? -1 : 1;
}

static PetscErrorCode Constrain(CellSelection selection, double unknowns[]) {
  const uint16_t *masks = selection.space->mesh->blocks[selection.block].masks;
  CurlewHalving halving;

  PetscFunctionBeginUser;
  if (!masks) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CurlewElementGetHalving(selection.space->elements[selection.block], &halving));
  for (PetscInt i = 0; i < selection.count; i++)
    for (int c = 0; c < selection.space->components; c++, unknowns += selection.column_stride)
      CurlewHalvingConstrain(&halving, masks[selection.cells ? selection.cells[i] : i], false,
                             selection.function_stride, unknowns);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Without the masks. `skips` may be NULL, or flag functions as [cell][function].
static PetscErrorCode Restrict(CellSelection selection, Transfer transfer, const bool skips[], const double from[],
                               double to[]) {
  CurlewLayout layout;
  CurlewIndices indices;

  PetscFunctionBeginUser;
  PetscCall(
      SpaceCreateIndicesOfCells(selection.space, selection.block, selection.count, selection.cells, &layout, &indices));
  const int reach = indices.tridiagonal != NULL;
  const size_t nodes = layout.nodes, components = layout.components, columns = selection.count * components;
  if (transfer == GATHER) PetscCall(PetscArrayzero(to, columns * nodes));
  for (size_t column = 0; column < columns; column++) {
    const size_t first = column / components * nodes, component = column % components;
    for (size_t i = 0; i < nodes; i++) {
      const size_t own = i * selection.function_stride + column * selection.column_stride;
      for (int shift = -reach; shift <= reach && !(skips && skips[first + i]); shift++) {
        const double share = Share(&indices, first + i, shift);
        if (share == 0) continue;
        const size_t shared = indices.offsets[first + i + shift] + component;
        if (transfer == GATHER)
          to[own] += share * from[shared];
        else
          to[shared] = share * from[own];
      }
    }
  }
  PetscCall(SpaceDestroyIndices(&indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Gather(CellSelection selection, const double local[], double unknowns[]) {
  PetscFunctionBeginUser;
  PetscCall(Restrict(selection, GATHER, NULL, local, unknowns));
  PetscCall(Constrain(selection, unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceGatherCells(Space space, int block, PetscInt count, const int32_t cells[], const double local[],
                                double unknowns[]) {
  return Gather((CellSelection){space, block, count, cells, (size_t)count * space->components, 1}, local, unknowns);
}

PetscErrorCode SpaceGatherBlock(Space space, int block, const double local[], double unknowns[]) {
  return Gather(WholeBlock(space, block), local, unknowns);
}

PetscErrorCode SpaceSetBlock(Space space, int block, const double unknowns[], double local[]) {
  bool *borrowed;

  PetscFunctionBeginUser;
  PetscCall(SpaceFindBorrowed(space, block, &borrowed));
  PetscCall(Restrict(WholeBlock(space, block), SET, borrowed, unknowns, local));
  PetscCall(PetscFree(borrowed));
  PetscFunctionReturn(PETSC_SUCCESS);
}
