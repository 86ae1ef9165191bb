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

PetscErrorCode CurlewMatCreateAssembledTransfer(CurlewOperator forward, PetscSF from, PetscSF to, CurlewMemory memory,
                                                Mat *mat) {
  PetscInt *rows, *columns;
  Side in, out;

  PetscFunctionBeginUser;
  PetscCall(SideSetSizes(from, forward->x_size, &in));
  PetscCall(SideSetSizes(to, forward->y_size, &out));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)to), mat));
  PetscCall(MatSetSizes(*mat, out.owned, in.owned, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*mat, memory == CURLEW_DEVICE && OnGpu(forward->backend) ? MATAIJCUSPARSE : MATAIJ));
  PetscCall(CurlewNumberGlobally(to, out.size, &rows));
  PetscCall(CurlewNumberGlobally(from, in.size, &columns));
  Entries entries = {.row_numbers = rows, .column_numbers = columns};
  for (int t = 0; t < forward->num_terms; t++) PetscCall(TermListEntries(forward->terms[t], &entries));
  PetscCall(PetscFree(rows));
  PetscCall(PetscFree(columns));
  PetscCall(EntriesMoveToMatrix(&entries, *mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, CurlewMemory memory, Mat *mat) {
  return CurlewMatCreateAssembledTransfer(op, halo, halo, memory, mat);
}
