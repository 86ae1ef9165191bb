#include "exchange/nccl.h"

#include <dlfcn.h>

// From nccl.h; every libnccl.so.2 has them so.
typedef struct {
  char bytes[128];
} UniqueId;
enum { NCCL_CHAR = 0, NCCL_DOUBLE = 8, NCCL_SUM = 0 };

// Earlier ones cannot record messages in a CUDA graph, or only with restrictions.
enum { OLDEST_VERSION = 21800 };

struct Nccl {
  void *comm;
  int (*GetVersion)(int *version);
  const char *(*GetErrorString)(int status);
  int (*GetUniqueId)(UniqueId *id);
  int (*CommInitRank)(void **comm, int ranks, UniqueId id, int rank);
  int (*CommDestroy)(void *comm);
  int (*CommAbort)(void *comm);
  int (*GroupStart)(void);
  int (*GroupEnd)(void);
  int (*Send)(const void *data, size_t count, int type, int rank, void *comm, void *stream);
  int (*Recv)(void *data, size_t count, int type, int rank, void *comm, void *stream);
  int (*AllReduce)(const void *from, void *to, size_t count, int type, int operation, void *comm, void *stream);
};

#define CallNccl(nccl, function, ...)                                                                               \
  do {                                                                                                              \
    const int status_ = (nccl)->function(__VA_ARGS__);                                                              \
    PetscCheck(!status_, PETSC_COMM_SELF, PETSC_ERR_LIB, "nccl" #function ": %s", (nccl)->GetErrorString(status_)); \
  } while (0)

static bool Load(Nccl nccl) {
  void *library = dlopen("libnccl.so.2", RTLD_LAZY);
  int version;

#define FIND(function) (*(void **)&nccl->function = dlsym(library, "nccl" #function))
  return library && FIND(GetVersion) && FIND(GetErrorString) && FIND(GetUniqueId) && FIND(CommInitRank) &&
         FIND(CommDestroy) && FIND(CommAbort) && FIND(GroupStart) && FIND(GroupEnd) && FIND(Send) && FIND(Recv) &&
         FIND(AllReduce) && !nccl->GetVersion(&version) && version >= OLDEST_VERSION;
}

static PetscErrorCode Connect(MPI_Comm comm, Nccl nccl, const char **obstacle) {
  PetscMPIInt ranks, rank;
  UniqueId id = {{0}};

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  int failed = !Load(nccl);
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, comm));
  *obstacle = "libnccl.so.2, of version 2.18 or later, is not on every rank's library path";
  if (failed) PetscFunctionReturn(PETSC_SUCCESS);
  failed = !rank && nccl->GetUniqueId(&id);
  PetscCallMPI(MPI_Bcast(&failed, 1, MPI_INT, 0, comm));
  PetscCallMPI(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, comm));
  const bool connected = !failed && !nccl->CommInitRank(&nccl->comm, ranks, id, rank);
  failed = !connected;
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, comm));
  if (failed && connected) CallNccl(nccl, CommAbort, nccl->comm);
  *obstacle = failed ? "it does not connect the ranks, as when two share a GPU; NCCL_DEBUG=WARN shows why" : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclOpen(MPI_Comm comm, Nccl *nccl, const char **obstacle) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(nccl));
  PetscCall(Connect(comm, *nccl, obstacle));
  if (*obstacle) PetscCall(PetscFree(*nccl));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclClose(Nccl *nccl) {
  PetscFunctionBeginUser;
  if (*nccl) CallNccl(*nccl, CommDestroy, (*nccl)->comm);
  PetscCall(PetscFree(*nccl));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclBeginGroup(Nccl nccl) {
  PetscFunctionBeginUser;
  CallNccl(nccl, GroupStart, );
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclSend(Nccl nccl, const void *data, size_t bytes, int rank, void *stream) {
  PetscFunctionBeginUser;
  CallNccl(nccl, Send, data, bytes, NCCL_CHAR, rank, nccl->comm, stream);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclReceive(Nccl nccl, void *data, size_t bytes, int rank, void *stream) {
  PetscFunctionBeginUser;
  CallNccl(nccl, Recv, data, bytes, NCCL_CHAR, rank, nccl->comm, stream);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclEndGroup(Nccl nccl) {
  PetscFunctionBeginUser;
  CallNccl(nccl, GroupEnd, );
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NcclSum(Nccl nccl, size_t count, double numbers[], void *stream) {
  PetscFunctionBeginUser;
  CallNccl(nccl, AllReduce, numbers, numbers, count, NCCL_DOUBLE, NCCL_SUM, nccl->comm, stream);
  PetscFunctionReturn(PETSC_SUCCESS);
}
