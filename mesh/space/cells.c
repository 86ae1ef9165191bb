// From the cells' own unknowns to a local vector, on the host.
#include "mesh/space/internal.h"
#include "operators/runtime/threads.h"

// Cells agree on a shared unknown only up to rounding, so the first that has it as its own writes it.
PetscErrorCode SpaceSetBlock(Space space, int block, const double unknowns[], double local[]) {
  CurlewLayout layout;
  CurlewIndices indices;
  PetscInt64 *writers;  // by unknown: an entry of the indices, counted from their end
  bool *borrowed;

  PetscFunctionBeginUser;
  PetscCall(SpaceCreateIndices(space, block, &layout, &indices));
  PetscCall(SpaceFindBorrowed(space, block, &borrowed));
  PetscCall(PetscCalloc1(space->local_size, &writers));
  const PetscCount nodes = layout.nodes, entries = layout.cells * nodes;
  PARALLEL_FOR(k, entries)
    if (!borrowed[k]) LowerShared(&writers[indices.offsets[k]], k - entries);
  PARALLEL_FOR(cell, layout.cells)
    for (PetscCount i = 0, k = cell * nodes; i < nodes; i++, k++) {
      const double sign = indices.flips && indices.flips[k] ? -1 : 1;
      for (int c = 0; c < layout.components && writers[indices.offsets[k]] == k - entries; c++)
        local[indices.offsets[k] + c] = sign * unknowns[(cell * layout.components + c) * nodes + i];
    }
  PetscCall(PetscFree(writers));
  PetscCall(PetscFree(borrowed));
  PetscCall(SpaceDestroyIndices(&indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
