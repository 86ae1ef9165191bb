// A distributed operator as a matrix with entries.
#include "parallel/stored.h"
#include "runtime/threads.h"

PetscErrorCode CurlewNumberGlobally(PetscSF halo, PetscCount size, PetscInt **created) {
  PetscInt end, *numbers;
  Side side;

  PetscFunctionBeginUser;
  PetscCall(SideSetSizes(halo, size, &side));
  PetscCallMPI(MPI_Scan(&side.owned, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)halo)));
  PetscCall(PetscMalloc1(size + 1, &numbers));
  PARALLEL_FOR(i, size) numbers[i] = i < side.owned ? end - side.owned + (PetscInt)i : -1;
  PetscCall(PetscSFBcastBegin(halo, MPIU_INT, numbers, numbers + side.owned, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(halo, MPIU_INT, numbers, numbers + side.owned, MPI_REPLACE));
  *created = numbers;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode OperatorAssemble(CurlewOperator op, PetscSF halo, Sparse *sparse) {
  PetscLayout layout;
  PetscInt *numbers;
  LocalRows local;
  Side side;

  PetscFunctionBeginUser;
  PetscCheck(op->x_size == op->y_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The operator must be square");
  PetscCall(SideSetSizes(halo, op->x_size, &side));
  PetscCall(PetscLayoutCreateFromSizes(PetscObjectComm((PetscObject)halo), side.owned, PETSC_DECIDE, 1, &layout));
  PetscCall(OperatorShareKernels(op, FOR_ENTRIES, PetscObjectComm((PetscObject)halo)));
  PetscCall(TermsAssemble(op->backend, op->num_terms, op->terms, (PetscCount)side.owned + side.ghosts, &local.csr));
  PetscCall(CurlewNumberGlobally(halo, op->x_size, &numbers));
  PetscCall(PetscMalloc1(side.ghosts, &local.ghost_numbers));
  PetscCall(PetscArraycpy(local.ghost_numbers, numbers + side.owned, side.ghosts));
  PetscCall(PetscFree(numbers));
  PetscCall(SparseCreateBySums(op->backend, layout, layout, local, halo, sparse));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, CurlewMemory memory, Mat *mat) {
  Sparse sparse;

  PetscFunctionBeginUser;
  PetscCall(OperatorAssemble(op, halo, &sparse));
  PetscCall(SparseCreateMat(sparse, AijTypeIn(op->backend, memory), mat));
  PetscCall(SparseDestroy(&sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}
