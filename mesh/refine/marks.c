#include "mesh/refine/marks.h"

#include "mesh/topology/masks.h"

PetscErrorCode MeshCheckLocalRefinement(Mesh mesh) {
  int others = 0;

  PetscFunctionBeginUser;
  for (int b = 0; b < mesh->num_blocks; b++) others |= !CurlewShapeGetCell(mesh->blocks[b].shape)->tensor;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &others, 1, MPI_INT, MPI_MAX, mesh->comm));
  PetscCheck(!others, mesh->comm, PETSC_ERR_USER_INPUT,
             "Only meshes of quads or hexes are refined locally; grade triangles, tets and prisms in the mesher");
  PetscCheck(!mesh->twin_edges, mesh->comm, PETSC_ERR_USER_INPUT,
             "A periodic mesh is refined locally only if it has 3 or more cells across each period; mesh it finer");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Flags the sides and edges that marked cells hang on.
static void WantCoarser(const CellBlock *block, const bool marked[], int wanted[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);

  for (PetscInt c = 0; block->masks && c < block->cells; c++) {
    FOR_MASK_BITS(bit, reference->dim) {
      if (!marked[c] || !(block->masks[c] >> bit & 1)) continue;
      wanted[CellGetEntities(block, c)[MaskBitGetEntity(reference, MaskGetChild(block->masks[c]), bit)]] = 1;
    }
  }
}

// Marks the cells that have a wanted entity as their own, and tells whether any was new.
static bool MarkHolders(const CellBlock *block, const int wanted[], bool marked[]) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(block->shape);
  bool added = false;

  for (PetscInt c = 0; c < block->cells; c++) {
    const int32_t *own = CellGetOwnEntities(block, c);

    for (int e = reference->vertices; !marked[c] && e < reference->first[reference->dim]; e++) {
      if (wanted[own[e]]) marked[c] = added = true;
    }
  }
  return added;
}

// Each round reaches cells that are one level coarser.
PetscErrorCode MeshBalanceMarks(Mesh mesh, bool marked[]) {
  const CellBlock *const end = mesh->blocks + mesh->num_blocks;
  int *wanted;

  PetscFunctionBeginUser;
  PetscCall(MeshCheckLocalRefinement(mesh));
  PetscCall(PetscCalloc1(mesh->entities, &wanted));
  for (int added = mesh->hanging_cells > 0; added;) {
    added = 0;
    for (const CellBlock *block = mesh->blocks; block < end; block++)
      WantCoarser(block, marked + block->first_cell, wanted);
    PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_MAX, wanted));
    for (const CellBlock *block = mesh->blocks; block < end; block++)
      added |= MarkHolders(block, wanted, marked + block->first_cell);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &added, 1, MPI_INT, MPI_MAX, mesh->comm));
  }
  PetscCall(PetscFree(wanted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where a marked cell hangs, its coarser neighbours are marked too, and their children take over its entities.
PetscErrorCode FindSurvivors(Mesh mesh, const bool marked[], int survives[]) {
  PetscFunctionBeginUser;
  PetscCall(PetscArrayzero(survives, mesh->entities));
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    const int size = CurlewShapeGetCell(block->shape)->first[mesh->dim];

    for (PetscInt c = 0; c < block->cells; c++) {
      const int32_t *entities = CellGetEntities(block, c), *own = CellGetOwnEntities(block, c);
      for (int e = 0; e < size; e++) survives[own[e]] |= !marked[block->first_cell + c] || own[e] != entities[e];
    }
  }
  PetscCall(MeshCombineEntities(mesh, MPI_INT, MPI_MAX, survives));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshCreateDirectory(Mesh mesh, PetscInt count, const PetscInt64 ids[], PetscSF *directory) {
  PetscLayout layout;
  PetscInt *roots;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &roots));
  for (PetscInt i = 0; i < count; i++) roots[i] = (PetscInt)ids[i];
  PetscCall(PetscLayoutCreateFromSizes(mesh->comm, PETSC_DECIDE, (PetscInt)mesh->global_cells, 1, &layout));
  PetscCall(PetscSFCreate(mesh->comm, directory));
  PetscCall(PetscSFSetGraphLayout(*directory, layout, count, NULL, PETSC_OWN_POINTER, roots));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscCall(PetscFree(roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Turns counts, spread over the ranks, into the sums of those before them.
static PetscErrorCode SumPrefixes(MPI_Comm comm, PetscInt size, PetscInt64 counts[]) {
  PetscInt64 sum = 0, end;

  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < size; i++) sum += counts[i];
  PetscCallMPI(MPI_Scan(&sum, &end, 1, MPIU_INT64, MPI_SUM, comm));
  for (PetscInt i = size - 1; i >= 0; i--) counts[i] = end -= counts[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NumberFineCells(Mesh mesh, const bool marked[], PetscInt64 first_ids[]) {
  PetscInt64 *by_id;
  PetscSF directory;
  PetscInt size;

  PetscFunctionBeginUser;
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
    PetscCall(PetscArraycpy(first_ids + block->first_cell, block->ids, block->cells));
  PetscCall(MeshCreateDirectory(mesh, mesh->cells, first_ids, &directory));
  PetscCall(PetscSFGetGraph(directory, &size, NULL, NULL, NULL));
  PetscCall(PetscCalloc1(size, &by_id));
  for (PetscInt c = 0; c < mesh->cells; c++) first_ids[c] = marked[c] ? 1 << mesh->dim : 1;
  PetscCall(PetscSFReduceBegin(directory, MPIU_INT64, first_ids, by_id, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(directory, MPIU_INT64, first_ids, by_id, MPI_REPLACE));
  PetscCall(SumPrefixes(mesh->comm, size, by_id));
  PetscCall(PetscSFBcastBegin(directory, MPIU_INT64, by_id, first_ids, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(directory, MPIU_INT64, by_id, first_ids, MPI_REPLACE));
  PetscCall(PetscFree(by_id));
  PetscCall(PetscSFDestroy(&directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}
