// Runs the kernels of reducing.h, and waits for their totals.
#pragma once

#include "runtime/launch.h"
#include "runtime/reducing.h"

#define REDUCE(backend, name, items, totals, ...) \
  PrebuiltReduce(backend, &name, items, &(name##Takes){.own = {__VA_ARGS__}}.pieces, totals)

// `pieces` starts the kernel's arguments.
PetscErrorCode PrebuiltReduce(CurlewBackend backend, const Prebuilt *kernel, int64_t items, Pieces *pieces,
                              Totals *totals);
void TotalsInclude(Totals *totals, const Totals *more);
// Collective.
PetscErrorCode TotalsOverRanks(MPI_Comm comm, Totals *totals);
