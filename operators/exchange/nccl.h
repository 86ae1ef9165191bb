// NCCL, which is opened only when a run needs it. The build needs nothing of it.
#pragma once

#include <petscsys.h>

typedef struct Nccl *Nccl;

// Collective. Gives all ranks a communicator on their current GPUs, or else all a phrase that says why not.
PetscErrorCode NcclOpen(MPI_Comm comm, Nccl *nccl, const char **obstacle);
PetscErrorCode NcclClose(Nccl *nccl);

// These queue work on a CUDA stream. The messages of a group travel together.
PetscErrorCode NcclBeginGroup(Nccl nccl);
PetscErrorCode NcclSend(Nccl nccl, const void *data, size_t bytes, int rank, void *stream);
PetscErrorCode NcclReceive(Nccl nccl, void *data, size_t bytes, int rank, void *stream);
PetscErrorCode NcclEndGroup(Nccl nccl);
PetscErrorCode NcclSum(Nccl nccl, size_t count, double numbers[], void *stream);
