// The same matrix with its entries.
#include "parallel/matrix.h"

// Each local unknown's row in the whole matrix; -1, which PETSc drops, for the fixed ones.
static PetscErrorCode NumberGlobally(PetscSF halo, PetscInt owned, PetscInt ghosts, PetscCount size,
                                     PetscInt numbers[]) {
  PetscInt end;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Scan(&owned, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)halo)));
  for (PetscCount i = 0; i < size; i++) numbers[i] = i < owned ? end - owned + (PetscInt)i : -1;
  PetscInt *leaves = ghosts ? numbers + owned : NULL;
  PetscCall(PetscSFBcastBegin(halo, MPIU_INT, numbers, leaves, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(halo, MPIU_INT, numbers, leaves, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, Mat *mat) {
  Entries entries = {0};
  PetscInt owned, ghosts, *numbers;

  PetscFunctionBeginUser;
  PetscCall(GetHaloSizes(op, halo, &owned, &ghosts));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)halo), mat));
  PetscCall(MatSetSizes(*mat, owned, owned, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*mat, OnGpu(op->backend) ? MATAIJCUSPARSE : MATAIJ));
  for (int t = 0; t < op->num_terms; t++) PetscCall(TermListEntries(op->terms[t], PETSC_FALSE, &entries));
  PetscCall(PetscMalloc1(op->x_size, &numbers));
  PetscCall(NumberGlobally(halo, owned, ghosts, op->x_size, numbers));
  for (PetscCount i = 0; i < entries.count; i++) {
    entries.rows[i] = numbers[entries.rows[i]];
    entries.columns[i] = numbers[entries.columns[i]];
  }
  PetscCall(PetscFree(numbers));
  PetscCall(MatSetPreallocationCOO(*mat, entries.count, entries.rows, entries.columns));
  PetscCall(MatSetValuesCOO(*mat, entries.values, INSERT_VALUES));
  PetscCall(EntriesDestroy(&entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}
