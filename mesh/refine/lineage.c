#include "mesh/refine/lineage.h"

#include "mesh/create/create.h"
#include "mesh/route.h"

PetscErrorCode MeshReplaceWithFiner(CellList *list, Mesh *mesh) {
  Mesh coarse = *mesh, fine;

  PetscFunctionBeginUser;
  list->prefix = coarse->prefix;
  list->periodicity = coarse->periodicity;
  PetscCall(MeshCreateFromList(coarse->comm, list, &fine));
  PetscCall(PetscMalloc2(fine->cells, &fine->lineage.parents, fine->cells, &fine->lineage.children));
  fine->coarser = coarse;
  *mesh = fine;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The roots are the whole mesh's cells by id, spread evenly over the ranks. The leaves have these ids, or if they are
// NULL those of this rank's cells.
static PetscErrorCode CreateDirectory(Mesh mesh, PetscInt count, const PetscInt64 ids[], PetscSF *directory) {
  PetscLayout layout;
  PetscInt *roots;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &roots));
  for (PetscInt i = 0; ids && i < count; i++) roots[i] = (PetscInt)ids[i];
  for (const CellBlock *block = mesh->blocks; !ids && count && block < mesh->blocks + mesh->num_blocks; block++)
    for (PetscInt c = 0; c < block->cells; c++) roots[block->first_cell + c] = (PetscInt)block->ids[c];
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
  PetscCall(CreateDirectory(mesh, mesh->cells, NULL, &directory));
  PetscCall(PetscSFGetGraph(directory, &size, NULL, NULL, NULL));
  PetscCall(PetscCalloc1(size, &by_id));
  for (PetscInt c = 0; c < mesh->cells; c++) first_ids[c] = marked[c] ? 1 << mesh->dim : 1;
  PetscCall(CopyToRoots(directory, sizeof *by_id, first_ids, by_id));
  PetscCall(SumPrefixes(mesh->comm, size, by_id));
  PetscCall(CopyToLeaves(directory, sizeof *by_id, by_id, first_ids));
  PetscCall(PetscFree(by_id));
  PetscCall(PetscSFDestroy(&directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscSFNode cell;
  PetscInt child;
} Origin;

// Leaves each fine cell's origin with the host of its id.
static PetscErrorCode PostOrigins(Mesh fine, const bool marked[], const PetscInt64 first_ids[], Origin by_id[]) {
  const PetscInt cells = fine->coarser->cells, children = 1 << fine->dim;
  PetscInt count = 0;
  PetscSF directory;
  PetscMPIInt rank;
  PetscInt64 *ids;
  Origin *origins;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(fine->comm, &rank));
  for (PetscInt c = 0; c < cells; c++) count += marked[c] ? children : 1;
  PetscCall(PetscCalloc2(count + 1, &ids, count + 1, &origins));
  for (PetscInt c = 0, f = 0; c < cells; c++)
    for (PetscInt k = 0; k < (marked[c] ? children : 1); k++, f++) {
      ids[f] = first_ids[c] + k;
      origins[f] = (Origin){{.rank = rank, .index = c}, marked[c] ? k : UNCUT};
    }
  PetscCall(CreateDirectory(fine, count, ids, &directory));
  PetscCall(CopyToRoots(directory, sizeof(Origin), origins, by_id));
  PetscCall(PetscSFDestroy(&directory));
  PetscCall(PetscFree2(ids, origins));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FindMovedParents(Mesh fine, const bool marked[], const PetscInt64 first_ids[]) {
  Origin *by_id, *origins;
  PetscSFNode *roots;
  PetscSF directory;
  PetscInt hosted;

  PetscFunctionBeginUser;
  PetscCall(CreateDirectory(fine, fine->cells, NULL, &directory));
  PetscCall(PetscSFGetGraph(directory, &hosted, NULL, NULL, NULL));
  PetscCall(PetscCalloc2(hosted + 1, &by_id, fine->cells + 1, &origins));
  PetscCall(PostOrigins(fine, marked, first_ids, by_id));
  PetscCall(CopyToLeaves(directory, sizeof(Origin), by_id, origins));
  PetscCall(PetscSFDestroy(&directory));
  PetscCall(PetscMalloc1(fine->cells, &roots));
  for (PetscInt c = 0; c < fine->cells; c++) {
    roots[c] = origins[c].cell;
    fine->lineage.parents[c] = (int32_t)c;
    fine->lineage.children[c] = (int8_t)origins[c].child;
  }
  PetscCall(PetscFree2(by_id, origins));
  PetscCall(PetscSFCreate(fine->comm, &fine->lineage.moves));
  PetscCall(PetscSFSetGraph(fine->lineage.moves, fine->coarser->cells, fine->cells, NULL, PETSC_OWN_POINTER, roots,
                            PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshFetchFromParents(Mesh mesh, size_t item_bytes, void *items) {
  void **array = (void **)items, *fetched;
  PetscInt count;

  PetscFunctionBeginUser;
  if (!mesh->lineage.moves) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFGetGraph(mesh->lineage.moves, NULL, &count, NULL, NULL));
  PetscCall(PetscMalloc(count * item_bytes, &fetched));
  PetscCall(CopyToLeaves(mesh->lineage.moves, item_bytes, *array, fetched));
  PetscCall(PetscFree(*array));
  *array = fetched;
  PetscFunctionReturn(PETSC_SUCCESS);
}
