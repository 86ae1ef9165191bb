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

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, CurlewMemory memory, Mat *mat) {
  MatType type = memory == CURLEW_DEVICE && OnGpu(op->backend) ? MATAIJCUSPARSE : MATAIJ;
  PetscInt owned, *numbers;

  PetscFunctionBeginUser;
  PetscCheck(op->x_size == op->y_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The operator must be square");
  PetscCall(CurlewNumberGlobally(halo, op->x_size, &numbers));
  PetscCall(PetscSFGetGraph(halo, &owned, NULL, NULL, NULL));
  Entries entries = {.numbers = numbers};
  for (int t = 0; t < op->num_terms; t++) PetscCall(TermListEntries(op->terms[t], &entries));
  PetscCall(PetscFree(numbers));
  PetscCall(EntriesMoveToMatrix(&entries, PetscObjectComm((PetscObject)halo), owned, type, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}
