// What a launch ran with and where, so that its figures can be traced and repeated.
#pragma once

#include <curlew/backend.h>
#include <jansson.h>

PetscErrorCode ProvenancePrintVersion(MPI_Comm comm);

// Collective. Makes the report's keys for it, and warns if `on_gpu` has other ranks. Rank 0 gets the placement.
PetscErrorCode ProvenanceDescribe(MPI_Comm comm, MPI_Comm on_gpu, CurlewBackend backend, json_t **json);
