#include "mesh/route.h"

PetscErrorCode RouteCreate(MPI_Comm comm, PetscInt count, const PetscMPIInt destinations[], PetscInt *received,
                           PetscSF *route) {
  PetscSFNode *mailboxes;
  PetscSF to_mailboxes;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &mailboxes));
  for (PetscInt i = 0; i < count; i++) mailboxes[i] = (PetscSFNode){.rank = destinations[i], .index = 0};
  PetscCall(PetscSFCreate(comm, &to_mailboxes));
  PetscCall(PetscSFSetGraph(to_mailboxes, 1, count, NULL, PETSC_OWN_POINTER, mailboxes, PETSC_OWN_POINTER));
  PetscCall(PetscSFGetMultiSF(to_mailboxes, route));
  PetscCall(PetscObjectReference((PetscObject)*route));
  PetscCall(PetscSFDestroy(&to_mailboxes));
  PetscCall(PetscSFGetGraph(*route, received, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CopyToRoots(PetscSF sf, size_t item_bytes, const void *leaves, void *roots) {
  MPI_Datatype type;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &type));
  PetscCallMPI(MPI_Type_commit(&type));
  PetscCall(PetscSFReduceBegin(sf, type, leaves, roots, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(sf, type, leaves, roots, MPI_REPLACE));
  PetscCallMPI(MPI_Type_free(&type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CopyToLeaves(PetscSF sf, size_t item_bytes, const void *roots, void *leaves) {
  MPI_Datatype type;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &type));
  PetscCallMPI(MPI_Type_commit(&type));
  PetscCall(PetscSFBcastBegin(sf, type, roots, leaves, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, type, roots, leaves, MPI_REPLACE));
  PetscCallMPI(MPI_Type_free(&type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RouteSend(PetscSF route, size_t item_bytes, void *items) {
  void **array = (void **)items, *received;
  PetscInt count;

  PetscFunctionBeginUser;
  PetscCall(PetscSFGetGraph(route, &count, NULL, NULL, NULL));
  PetscCall(PetscMalloc(count * item_bytes, &received));
  PetscCall(CopyToRoots(route, item_bytes, *array, received));
  PetscCall(PetscFree(*array));
  *array = received;
  PetscFunctionReturn(PETSC_SUCCESS);
}
