// A distributed operator as a matrix with entries.
#include "parallel/matrix.h"

// Replaces local unknowns by their numbers in the whole space, or by -1 if they are fixed.
static PetscErrorCode NumberGlobally(const Side *side, PetscCount count, PetscInt unknowns[]) {
  PetscInt end, *numbers;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Scan(&side->owned, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)side->halo)));
  PetscCall(PetscMalloc1(side->size + 1, &numbers));
  for (PetscCount i = 0; i < side->size; i++) numbers[i] = i < side->owned ? end - side->owned + (PetscInt)i : -1;
  PetscCall(PetscSFBcastBegin(side->halo, MPIU_INT, numbers, numbers + side->owned, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(side->halo, MPIU_INT, numbers, numbers + side->owned, MPI_REPLACE));
  for (PetscCount i = 0; i < count; i++) unknowns[i] = numbers[unknowns[i]];
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// PETSc would drop them too, but only after sorting a list that is otherwise in order.
static void DropFixed(Entries *entries) {
  PetscCount kept = 0;
  for (PetscCount i = 0; i < entries->count; i++) {
    if (entries->rows[i] < 0 || entries->columns[i] < 0) continue;
    entries->rows[kept] = entries->rows[i];
    entries->columns[kept] = entries->columns[i];
    entries->values[kept++] = entries->values[i];
  }
  entries->count = kept;
}

PetscErrorCode CurlewMatCreateAssembledTransfer(CurlewOperator forward, PetscSF from, PetscSF to, Mat *mat) {
  Entries entries = {0};
  Side in, out;

  PetscFunctionBeginUser;
  PetscCall(SideSetSizes(from, forward->x_size, &in));
  PetscCall(SideSetSizes(to, forward->y_size, &out));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)to), mat));
  PetscCall(MatSetSizes(*mat, out.owned, in.owned, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*mat, OnGpu(forward->backend) ? MATAIJCUSPARSE : MATAIJ));
  for (int t = 0; t < forward->num_terms; t++) PetscCall(TermListEntries(forward->terms[t], PETSC_FALSE, &entries));
  PetscCall(NumberGlobally(&out, entries.count, entries.rows));
  PetscCall(NumberGlobally(&in, entries.count, entries.columns));
  DropFixed(&entries);
  PetscCall(MatSetPreallocationCOO(*mat, entries.count, entries.rows, entries.columns));
  PetscCall(MatSetValuesCOO(*mat, entries.values, INSERT_VALUES));
  PetscCall(EntriesDestroy(&entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, Mat *mat) {
  return CurlewMatCreateAssembledTransfer(op, halo, halo, mat);
}
