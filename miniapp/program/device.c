#include "miniapp/program/device.h"

#include "miniapp/program/failure.h"
#include "miniapp/program/launcher.h"

bool DeviceMayBeOverridden(int argc, char *argv[]) {
  const char *options = getenv("PETSC_OPTIONS");

  for (int i = 1; i < argc; i++)
    if (!strcmp(argv[i], "cpu") || !strncmp(argv[i], "-device_", strlen("-device_"))) return true;
  return options && strstr(options, "-device_");
}

#if defined(CURLEW_HAVE_CUDA)
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

static struct {
  pthread_t thread;
  bool started;
  CUdevice device;
  CUcontext context;
} warm_up;

// A failure is left for the backend to meet again, and to explain.
static void *WarmUp(PETSC_UNUSED void *nothing) {
  if (cuInit(0) || cuDeviceGet(&warm_up.device, 0) || cuDevicePrimaryCtxRetain(&warm_up.context, warm_up.device))
    warm_up.context = NULL;
  return NULL;
}

// Opening the driver runs its constructors ahead of their turn.
void DeviceBeginWarmUp(void) {
  warm_up.started = dlopen("libcuda.so.1", RTLD_LAZY) && !pthread_create(&warm_up.thread, NULL, WarmUp, NULL);
}

void DeviceEndWarmUp(void) {
  if (warm_up.started && !pthread_join(warm_up.thread, NULL) && warm_up.context)
    (void)cuDevicePrimaryCtxRelease(warm_up.device);
  warm_up.started = false;
}

// A failure is cleared, for the backend to meet again. A lone rank's GPU is CUDA's default, and is already starting.
void DeviceChooseBeforeMpi(int argc, char *argv[]) {
  const int rank = LauncherGetLocalRank();
  int devices;

  if (rank < 0 || LauncherStartedOneRank() || DeviceMayBeOverridden(argc, argv)) return;
  if (cudaGetDeviceCount(&devices) || !devices || cudaSetDevice(rank % devices)) (void)cudaGetLastError();
}

// Asking for an option marks it as used, so that a run with no need of it does not warn.
static PetscErrorCode SetDefault(const char name[], const char value[]) {
  PetscBool ignored;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsSetValue(NULL, name, value));
  PetscCall(PetscOptionsHasName(NULL, NULL, name, &ignored));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// MPICH 3.4 has both queries, but aborts in the second. An MPI with neither is taken not to know of GPUs.
static PetscErrorCode AskWhetherMpiTakesCuda(int *takes) {
  PetscFunctionBeginUser;
#if defined(MPIX_GPU_SUPPORT_CUDA)
  PetscCallMPI(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, takes));
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  *takes = MPIX_Query_cuda_support();
#else
  *takes = 0;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
void DeviceBeginWarmUp(void) {}

void DeviceEndWarmUp(void) {}

void DeviceChooseBeforeMpi(PETSC_UNUSED int argc, PETSC_UNUSED char *argv[]) {}
#endif

PetscErrorCode DeviceSetDefaults(void) {
  PetscFunctionBeginUser;
#if defined(CURLEW_HAVE_CUDA)
  MPI_Comm node;
  int node_rank, devices;
  PetscCallMPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_free(&node));
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) {
    char device[16];
    PetscCall(PetscSNPrintf(device, sizeof device, "%d", node_rank % devices));
    PetscCall(SetDefault("-device_select", device));
  }
  int aware;
  PetscCall(AskWhetherMpiTakesCuda(&aware));
  // PETSc prefers -use_gpu_aware_mpi to this other name for it, so a user's choice wins under either.
  PetscCall(SetDefault("-sf_use_gpu_aware_mpi", aware ? "1" : "0"));
  // With PETSc 3.25 and CUDA 13.0, a sparse product formed on the device can come out wrong, and with no error.
  PetscCall(SetDefault("-matptap_backend_cpu", "1"));
  PetscCall(SetDefault("-matmatmult_backend_cpu", "1"));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceCreateBackend(MPI_Comm comm, const char choice[], CurlewBackend *backend,
                                   char why_no_gpu[DEVICE_REASON_SIZE]) {
  PetscFunctionBeginUser;
  if (!strcmp(choice, "cpu")) {
    PetscCall(PetscStrncpy(why_no_gpu, "-backend cpu was given", DEVICE_REASON_SIZE));
  } else {
    PetscCall(FailureShareReason(comm, CurlewWhyNoCuda(), DEVICE_REASON_SIZE, why_no_gpu));
  }
  PetscCheck(!why_no_gpu[0] || strcmp(choice, "cuda") != 0, comm, PETSC_ERR_USER_INPUT,
             "-backend cuda cannot run: %s; use -backend cpu or auto", why_no_gpu);
  PetscCall(FailureShare(comm, CurlewBackendCreate(why_no_gpu[0] ? CURLEW_CPU : CURLEW_CUDA, backend)));
  DeviceEndWarmUp();
  PetscFunctionReturn(PETSC_SUCCESS);
}
