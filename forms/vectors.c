// A form's local and global vectors.
#include "forms/matrix.h"

PetscErrorCode CurlewFormCreateLocalVector(Form form, Vec *local) {
  return DiscretizationCreateLocalVector(form->discretization, local);
}

PetscErrorCode FormCheckVectors(Form form, Vec local, Vec global) {
  PetscInt local_size = form->space->local_size, owned = form->space->owned;

  PetscFunctionBeginUser;
  if (local) PetscCall(VecGetSize(local, &local_size));
  if (global) PetscCall(VecGetLocalSize(global, &owned));
  PetscCheck(local_size == form->space->local_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "A local vector does not fit the form; make it with CurlewFormCreateLocalVector");
  PetscCheck(owned == form->space->owned, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "A global vector does not fit the form; make it with MatCreateVecs");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// On a device PetscSF sums with atomics, in no fixed order, so a deterministic run sums on the host.
PetscErrorCode FormAddGhostsToOwners(Form form, Vec local) {
  const bool on_host = FormGetShape(form).deterministic;
  Space space = form->space;
  PetscMemType memory = PETSC_MEMTYPE_HOST;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(on_host ? VecGetArray(local, &values) : VecGetArrayAndMemType(local, &values, &memory));
  double *ghosts = PetscSafePointerPlusOffset(values, space->owned);
  PetscCall(PetscSFReduceWithMemTypeBegin(space->halo, MPI_DOUBLE, memory, ghosts, memory, values, MPI_SUM));
  PetscCall(PetscSFReduceEnd(space->halo, MPI_DOUBLE, ghosts, values, MPI_SUM));
  PetscCall(on_host ? VecRestoreArray(local, &values) : VecRestoreArrayAndMemType(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFormSumToGlobal(Form form, Vec local, Vec global) {
  const double *values;
  double *owned;

  PetscFunctionBeginUser;
  PetscCall(FormCheckVectors(form, local, global));
  PetscCall(FormAddGhostsToOwners(form, local));
  PetscCall(VecGetArrayReadAndMemType(local, &values, NULL));
  PetscCall(VecGetArrayWriteAndMemType(global, &owned, NULL));
  PetscCall(CurlewCopy(form->discretization->backend, owned, values, form->space->owned * sizeof *values));
  PetscCall(VecRestoreArrayWriteAndMemType(global, &owned));
  PetscCall(VecRestoreArrayReadAndMemType(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The host gets room for the whole vector, but touches only the pages of the fixed unknowns.
PetscErrorCode FormSetDirichlet(Form form, const CurlewFunction functions[], Vec local) {
  Space space = form->space;
  const PetscInt first = space->local_size - space->fixed;
  double *on_host, *values;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(space->local_size, &on_host));
  PetscCall(CurlewSpaceInterpolateDirichlet(space, functions, on_host));
  PetscCall(VecGetArrayAndMemType(local, &values, NULL));
  if (space->fixed)
    PetscCall(
        CurlewCopy(form->discretization->backend, values + first, on_host + first, space->fixed * sizeof *values));
  PetscCall(VecRestoreArrayAndMemType(local, &values));
  PetscCall(PetscFree(on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFormGlobalToLocal(Form form, Vec global, Vec local) {
  Space space = form->space;
  PetscMemType memory;
  const double *owned;
  double *values;

  PetscFunctionBeginUser;
  PetscCall(FormCheckVectors(form, local, global));
  PetscCall(VecGetArrayReadAndMemType(global, &owned, NULL));
  PetscCall(VecGetArrayAndMemType(local, &values, &memory));
  double *ghosts = PetscSafePointerPlusOffset(values, space->owned);
  PetscCall(CurlewCopy(form->discretization->backend, values, owned, space->owned * sizeof *values));
  PetscCall(PetscSFBcastWithMemTypeBegin(space->halo, MPI_DOUBLE, memory, values, memory, ghosts, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(space->halo, MPI_DOUBLE, values, ghosts, MPI_REPLACE));
  PetscCall(VecRestoreArrayAndMemType(local, &values));
  PetscCall(VecRestoreArrayReadAndMemType(global, &owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each cell is on one rank, so the ranks' own products sum to a(u, u).
PetscErrorCode CurlewFormApply(Form form, Vec local, Vec product, double *energy) {
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FormCheckVectors(form, local, NULL));
  PetscCall(FormCheckVectors(form, product, NULL));
  PetscCall(FormGetOperator(form, &op));
  PetscCall(VecZeroEntries(product));
  PetscCall(ShareLocalProducts(op, form->space->mesh->comm));
  PetscCall(AddToLocalVector(op, local, product));
  PetscCall(VecDot(local, product, energy));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE, MPI_SUM, form->space->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewFormAddLoad(Form form, const CurlewTerm *given, Vec load) {
  CurlewOperator op;
  FormTerm term;
  Vec local, sums;

  PetscFunctionBeginUser;
  PetscCall(FormTermCreate(form->discretization, given, &term));
  for (Role role = ROLE_U; role <= ROLE_DU; role++)
    PetscCheck(!FormTermUses(&term, role) || FormTermGetField(&term, role), form->space->mesh->comm,
               PETSC_ERR_ARG_WRONG, "A load cannot read the unknown");
  PetscCall(FormTermCreateOperator(form->discretization, &term, &op));
  PetscCall(CurlewFormCreateLocalVector(form, &local));
  PetscCall(ShareLocalProducts(op, form->space->mesh->comm));
  PetscCall(AddToLocalVector(op, NULL, local));
  PetscCall(VecDuplicate(load, &sums));
  PetscCall(CurlewFormSumToGlobal(form, local, sums));
  PetscCall(VecAXPY(load, 1, sums));
  PetscCall(VecDestroy(&sums));
  PetscCall(VecDestroy(&local));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(FormTermDestroy(&term));
  PetscFunctionReturn(PETSC_SUCCESS);
}
