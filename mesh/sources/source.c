#include "mesh/sources/source.h"

#include "mesh/create/create.h"

typedef struct {
  PetscErrorCode code;
  char message[1024];
} Fault;

static PetscErrorCode RecordError(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode code, PetscErrorType type,
                                  const char *message, void *record) {
  Fault *fault = record;

  if (type != PETSC_ERROR_INITIAL) return code;
  fault->code = code == PETSC_ERR_MEM ? code : PETSC_ERR_USER_INPUT;
  (void)snprintf(fault->message, sizeof fault->message, "%s", message);
  return code;
}

static PetscErrorCode ListCells(MPI_Comm comm, Source source, CellList *list) {
  PetscFunctionBeginUser;
  CallPhase("listing the cells", source.list_cells(comm, source.context, list));
  if (!source.parallel) CallPhase("checking them", CellListCheck(list, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MeshCreateFromSource(MPI_Comm comm, const char prefix[], Source source, Mesh *mesh) {
  Fault fault = {.code = PETSC_ERR_USER_INPUT};
  PetscMPIInt rank, size;
  CellList list = {.prefix = prefix};

  PetscFunctionBeginUser;
  PetscCall(HostThreadsSetUp(comm));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscPushErrorHandler(RecordError, &fault));
  PetscMPIInt failing = (source.parallel || rank == 0) && ListCells(comm, source, &list) ? rank : size;
  PetscCall(PetscPopErrorHandler());
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &failing, 1, MPI_INT, MPI_MIN, comm));
  if (failing < size) {
    PetscCall(CellListDestroy(&list));
    PetscCallMPI(MPI_Bcast(&fault, sizeof fault, MPI_BYTE, failing, comm));
    SETERRQ(comm, fault.code, "%s%s%s", source.name ? source.name : "", source.name ? ": " : "", fault.message);
  }
  if (!source.parallel) PetscCall(CellListBroadcastSets(comm, &list));
  PetscCall(CellListShareLabels(comm, &list));
  PetscCall(MeshCreateFromList(comm, &list, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
