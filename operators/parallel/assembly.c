// A distributed operator as a matrix with entries.
#include "parallel/matrix.h"

PetscErrorCode CurlewNumberGlobally(PetscSF halo, PetscCount size, PetscInt **created) {
  PetscInt end, *numbers;
  Side side;

  PetscFunctionBeginUser;
  PetscCall(SideSetSizes(halo, size, &side));
  PetscCallMPI(MPI_Scan(&side.owned, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)halo)));
  PetscCall(PetscMalloc1(size + 1, &numbers));
  for (PetscCount i = 0; i < size; i++) numbers[i] = i < side.owned ? end - side.owned + (PetscInt)i : -1;
  PetscCall(PetscSFBcastBegin(halo, MPIU_INT, numbers, numbers + side.owned, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(halo, MPIU_INT, numbers, numbers + side.owned, MPI_REPLACE));
  *created = numbers;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Terms on a surface or a region leave rows empty. PETSc compresses those away, and its diagonal on a GPU then reads
// past the rows that are left. So each empty row stores a zero on the diagonal.
static PetscErrorCode FillEmptyRows(PetscInt owned, Entries *entries) {
  const PetscInt first = owned ? entries->numbers[0] : 0;
  bool *listed;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(owned, &listed));
  for (PetscCount i = 0; i < entries->count; i++) {
    const PetscInt row = entries->rows[i] - first;
    if (row >= 0 && row < owned && entries->columns[i] == entries->rows[i]) listed[row] = true;
  }
  for (PetscInt row = 0; row < owned; row++) {
    if (listed[row]) continue;
    PetscCall(EntriesReserve(entries, 1));
    entries->rows[entries->count] = entries->columns[entries->count] = first + row;
    entries->values[entries->count++] = 0;
  }
  PetscCall(PetscFree(listed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, CurlewMemory memory, Mat *mat) {
  MatType type = memory == CURLEW_DEVICE && OnGpu(op->backend) ? MATAIJCUSPARSE : MATAIJ;
  PetscInt owned, *numbers;

  PetscFunctionBeginUser;
  PetscCheck(op->x_size == op->y_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The operator must be square");
  PetscCall(CurlewNumberGlobally(halo, op->x_size, &numbers));
  PetscCall(PetscSFGetGraph(halo, &owned, NULL, NULL, NULL));
  Entries entries = {.numbers = numbers};
  for (int t = 0; t < op->num_terms; t++) PetscCall(TermListEntries(op->terms[t], &entries));
  PetscCall(FillEmptyRows(owned, &entries));
  PetscCall(PetscFree(numbers));
  PetscCall(EntriesMoveToMatrix(&entries, PetscObjectComm((PetscObject)halo), owned, type, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}
