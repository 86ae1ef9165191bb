// What reading a DMPlex on one rank and on all have in common.
#pragma once

#include <petscdmplex.h>

#include "mesh/sources/source.h"

// The labels of regions and of surfaces, by the height of their points.
enum { PLEX_GROUP_KINDS = 2 };
extern const char *const plex_group_labels[PLEX_GROUP_KINDS];

// Both are collective.
PetscErrorCode PlexRead(MPI_Comm comm, const char prefix[], const char path[], DM *dm);
PetscErrorCode PlexIsPeriodic(DM dm, PetscBool *periodic);

// Of this rank's cells. The list gets a set for each shape whose total is not 0, and the DM's own vertex numbers.
PetscErrorCode PlexCountCells(DM dm, PetscInt64 counts[CURLEW_NUM_SHAPES]);
PetscErrorCode CellListCopyPlex(DM dm, const PetscInt64 totals[CURLEW_NUM_SHAPES], CellList *list);
