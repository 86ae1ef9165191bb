// How the cells of a refined mesh descend from those before, whichever ranks hold them.
#include "mesh/create/create.h"
#include "mesh/refine/internal.h"
#include "mesh/route.h"

// The roots are the whole mesh's cells by id, spread evenly over the ranks, and the leaves this rank's cells.
static PetscErrorCode CreateDirectory(Mesh mesh, PetscSF *directory) {
  PetscLayout layout;
  PetscInt *roots;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells, &roots));
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
    for (PetscInt c = 0; c < block->cells; c++) roots[block->first_cell + c] = (PetscInt)block->ids[c];
  PetscCall(PetscLayoutCreateFromSizes(mesh->comm, PETSC_DECIDE, (PetscInt)mesh->global_cells, 1, &layout));
  PetscCall(PetscSFCreate(mesh->comm, directory));
  PetscCall(PetscSFSetGraphLayout(*directory, layout, mesh->cells, NULL, PETSC_OWN_POINTER, roots));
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

// Gives each cell its new id, or that of its first child, which the others' follow. Ids stay dense and keep their
// order, so that they do not depend on the partition.
static PetscErrorCode NumberFineCells(Mesh mesh, bool uniform, const bool marked[], PetscInt64 first_ids[]) {
  PetscInt64 *by_id;
  PetscSF directory;
  PetscInt size;

  PetscFunctionBeginUser;
  for (const CellBlock *block = mesh->blocks; uniform && block < mesh->blocks + mesh->num_blocks; block++)
    PARALLEL_FOR(c, block->cells) first_ids[block->first_cell + c] = block->ids[c] << mesh->dim;
  if (uniform) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateDirectory(mesh, &directory));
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

// From ids that are a descent times the number of ranks, plus the parent's rank.
static PetscErrorCode ReadLineage(Mesh fine, PetscMPIInt ranks, bool moved) {
  Lineage *lineage = &fine->lineage;
  PetscSFNode *roots = NULL;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(fine->cells, &lineage->parents, fine->cells, &lineage->children));
  if (moved) PetscCall(PetscMalloc1(fine->cells, &roots));
  for (const CellBlock *block = fine->blocks; block < fine->blocks + fine->num_blocks; block++)
    PARALLEL_FOR(c, block->cells) {
      const PetscCount cell = block->first_cell + c;
      const PetscInt64 descent = block->ids[c] / ranks;

      if (roots) roots[cell] = (PetscSFNode){(PetscMPIInt)(block->ids[c] % ranks), DescentGetParent(descent)};
      lineage->parents[cell] = moved ? (int32_t)cell : DescentGetParent(descent);
      lineage->children[cell] = (int8_t)DescentGetChild(descent);
    }
  if (!moved) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFCreate(fine->comm, &lineage->moves));
  PetscCall(PetscSFSetGraph(lineage->moves, fine->coarser->cells, fine->cells, NULL, PETSC_OWN_POINTER, roots,
                            PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A tet's inner children are its last four, whichever diagonal they lie round.
static PetscErrorCode SetIds(Mesh fine, const bool marked[]) {
  PetscInt64 *first_ids;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(fine->coarser->cells, &first_ids));
  PetscCall(NumberFineCells(fine->coarser, fine->lineage.uniform, marked, first_ids));
  PetscCall(MeshFetchFromParents(fine, sizeof *first_ids, &first_ids));
  for (const CellBlock *block = fine->blocks; block < fine->blocks + fine->num_blocks; block++)
    PARALLEL_FOR(c, block->cells) {
      const PetscCount cell = block->first_cell + c;
      const int child = PetscMax((int)fine->lineage.children[cell], 0);
      block->ids[c] = first_ids[fine->lineage.parents[cell]] + (child < 8 ? child : 4 + child % 4);
    }
  PetscCall(PetscFree(first_ids));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshReplaceWithFiner(CellList *list, const bool marked[], Mesh *mesh) {
  const bool moves = !list->arranged;
  Mesh coarse = *mesh;
  PetscMPIInt rank, ranks;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(coarse->comm, &rank));
  PetscCallMPI(MPI_Comm_size(coarse->comm, &ranks));
  for (const CellSet *set = list->sets; set < list->sets + list->num_sets; set++)
    PARALLEL_FOR(c, set->cells) set->ids[c] = set->ids[c] * ranks + rank;
  list->prefix = coarse->prefix;
  list->periodicity = coarse->periodicity;
  PetscCall(MeshCreateFromList(coarse->comm, list, mesh));
  (*mesh)->coarser = coarse;
  (*mesh)->lineage.uniform = !moves;
  PetscCall(ReadLineage(*mesh, ranks, moves));
  PetscCall(SetIds(*mesh, marked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshFetchFromParents(Mesh mesh, size_t item_bytes, void *items) {
  void **array = (void **)items, *fetched;

  PetscFunctionBeginUser;
  if (!mesh->lineage.moves) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc(mesh->cells * item_bytes, &fetched));
  PetscCall(CopyToLeaves(mesh->lineage.moves, item_bytes, *array, fetched));
  PetscCall(PetscFree(*array));
  *array = fetched;
  PetscFunctionReturn(PETSC_SUCCESS);
}
