#include "miniapp/program/device.h"

#if defined(PETSC_HAVE_CUDA)
#include <cuda_runtime_api.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif
#endif

// PETSc prefers -use_gpu_aware_mpi to this other name for it, so a user's choice wins under either.
#define GPU_AWARE_OPTION "-sf_use_gpu_aware_mpi"

// With PETSc 3.25 and CUDA 13.0, a sparse product formed on the device can come out wrong, and with no error.
#define HOST_GALERKIN_OPTION "-matptap_backend_cpu"
#define HOST_PRODUCT_OPTION "-matmatmult_backend_cpu"

PetscErrorCode DeviceSetDefaults(void) {
  PetscFunctionBeginUser;
#if defined(PETSC_HAVE_CUDA)
  MPI_Comm node;
  int node_rank, devices;
  PetscCallMPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_free(&node));
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) {
    char device[16];
    PetscCall(PetscSNPrintf(device, sizeof device, "%d", node_rank % devices));
    PetscCall(PetscOptionsSetValue(NULL, "-device_select", device));
  }
  PetscCall(PetscOptionsSetValue(NULL, GPU_AWARE_OPTION, MPIX_Query_cuda_support() ? "1" : "0"));
  PetscCall(PetscOptionsSetValue(NULL, HOST_GALERKIN_OPTION, "1"));
  PetscCall(PetscOptionsSetValue(NULL, HOST_PRODUCT_OPTION, "1"));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Gives all ranks the reason of the first that has one.
static PetscErrorCode ShareWhyNoCuda(MPI_Comm comm, char reason[DEVICE_REASON_SIZE]) {
  const char *own = CurlewWhyNoCuda();
  int rank, size;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  int first = own ? rank : size;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm));
  PetscCall(PetscStrncpy(reason, own ? own : "", DEVICE_REASON_SIZE));
  if (own && rank > 0) PetscCall(PetscSNPrintf(reason, DEVICE_REASON_SIZE, "on rank %d, %s", rank, own));
  if (first < size) PetscCallMPI(MPI_Bcast(reason, DEVICE_REASON_SIZE, MPI_CHAR, first, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceCreateBackend(MPI_Comm comm, const char choice[], CurlewBackend *backend,
                                   char why_no_gpu[DEVICE_REASON_SIZE]) {
  PetscBool ignored;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, GPU_AWARE_OPTION, &ignored));  // counts as used even if overridden
  PetscCall(PetscOptionsHasName(NULL, NULL, HOST_GALERKIN_OPTION, &ignored));
  PetscCall(PetscOptionsHasName(NULL, NULL, HOST_PRODUCT_OPTION, &ignored));
  if (!strcmp(choice, "cpu")) {
    PetscCall(PetscStrncpy(why_no_gpu, "-backend cpu was given", DEVICE_REASON_SIZE));
  } else {
    PetscCall(ShareWhyNoCuda(comm, why_no_gpu));
  }
  PetscCheck(!why_no_gpu[0] || strcmp(choice, "cuda") != 0, comm, PETSC_ERR_USER_INPUT,
             "-backend cuda cannot run: %s; use -backend cpu or auto", why_no_gpu);
  PetscCall(CurlewBackendCreate(why_no_gpu[0] ? CURLEW_CPU : CURLEW_CUDA, backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}
