// A rank's rows, while their columns and those of other ranks' rows are brought together.
#pragma once

#include "sparse/sparse.h"

// Keeps only the ghosts that are used and are another rank's, each once and in order.
PetscErrorCode LocalRowsSortGhosts(CurlewBackend backend, PetscLayout columns, LocalRows *local);
PetscErrorCode LocalRowsStack(CurlewBackend backend, PetscLayout columns, LocalRows upper, LocalRows lower,
                              LocalRows *stacked);
PetscErrorCode LocalRowsCopyToHost(CurlewBackend backend, PetscLayout columns, LocalRows local, HostRows *host);
// Takes over the arrays.
PetscErrorCode LocalRowsCreate(CurlewBackend backend, PetscLayout columns, int rows, HostRows host, LocalRows *local);
PetscErrorCode LocalRowsDestroy(CurlewBackend backend, LocalRows *local);

// Collective. Sends the row of each of the halo's roots to its leaves; or else that of each leaf, which follows the
// roots' rows, to its root. They arrive by rank, and `*places` then says for which leaf or root; the halo keeps it.
PetscErrorCode LocalRowsExchange(CurlewBackend backend, PetscLayout columns, LocalRows local, PetscSF halo,
                                 bool to_roots, LocalRows *arrived, const PetscInt **places);
