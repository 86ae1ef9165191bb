#include "parallel/host_rows.h"

PetscErrorCode HostRowsGet(Mat aij, HostRows *rows) {
  HostPart *parts = rows->parts;
  PetscBool sequential, parallel, done;

  PetscFunctionBeginUser;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)aij, MATSEQAIJ, &sequential));
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)aij, MATMPIAIJ, &parallel));
  PetscCheck(sequential || parallel, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The matrix must be a kind of MATAIJ");
  *rows = (HostRows){.parts[OWNED_COLUMNS].block = aij};
  if (parallel) {
    PetscCall(MatMPIAIJGetSeqAIJ(aij, &parts[OWNED_COLUMNS].block, &parts[GHOST_COLUMNS].block, &rows->ghost_numbers));
    PetscCall(MatGetSize(parts[GHOST_COLUMNS].block, NULL, &rows->ghosts));
  }
  for (HostPart *part = parts; part <= parts + (rows->ghosts > 0); part++) {
    PetscCall(MatGetRowIJ(part->block, 0, PETSC_FALSE, PETSC_FALSE, &part->rows, &part->starts, &part->columns, &done));
    PetscCall(MatSeqAIJGetArrayRead(part->block, &part->values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HostRowsRestore(HostRows *rows) {
  PetscBool done;

  PetscFunctionBeginUser;
  for (HostPart *part = rows->parts; part <= rows->parts + (rows->ghosts > 0); part++) {
    PetscCall(MatSeqAIJRestoreArrayRead(part->block, &part->values));
    PetscCall(
        MatRestoreRowIJ(part->block, 0, PETSC_FALSE, PETSC_FALSE, &part->rows, &part->starts, &part->columns, &done));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
