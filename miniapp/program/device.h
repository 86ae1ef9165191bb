// Which processor each rank uses.
#pragma once

#include <curlew/backend.h>

// Whether the user may have asked for the CPU or for another GPU, as far as that shows before PETSc reads its options.
bool DeviceMayBeOverridden(int argc, char *argv[]);

// A thread starts the driver and a context on the first GPU, which takes a quarter of a second, while the libraries,
// MPI and PETSc start. The second call waits for it, and drops the context unless a backend has taken it up.
void DeviceBeginWarmUp(void);
void DeviceEndWarmUp(void);

// A GPU-aware MPI ties itself to the GPU that is current when it starts, so this takes the rank's own first, if the
// launcher tells which that is.
void DeviceChooseBeforeMpi(int argc, char *argv[]);

// Between MPI_Init and PetscInitialize: gives each rank of a node its own GPU, and tells PETSc whether MPI takes device
// memory. The user's own PETSc options override both.
PetscErrorCode DeviceSetDefaults(void);

enum { DEVICE_REASON_SIZE = 256 };

// `choice` is "auto", "cuda" or "cpu". All ranks get the same kind of backend; `why_no_gpu` is empty if it is CUDA.
PetscErrorCode DeviceCreateBackend(MPI_Comm comm, const char choice[], CurlewBackend *backend,
                                   char why_no_gpu[DEVICE_REASON_SIZE]);
