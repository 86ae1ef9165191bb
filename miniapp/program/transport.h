// What carries messages between the ranks: the options that choose it, and its part of the report.
#pragma once

#include <curlew/backend.h>

#include "miniapp/program/findings.h"
#include "miniapp/program/options.h"

// Collective.
PetscErrorCode TransportChoose(MPI_Comm comm, CurlewBackend backend, const Options *options);
// Adds nothing for a lone rank without a loopback.
PetscErrorCode TransportDescribe(MPI_Comm comm, CurlewBackend backend, Findings *findings);
