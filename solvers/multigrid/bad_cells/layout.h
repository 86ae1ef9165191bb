// Which patches a bad cell's unknowns go to.
//
// A patch must hold whole the functions that its cells' stiff parts do not see. Those are the functions of the mesh in
// which each cluster has collapsed to a vertex. In a product cell each lies in the entities that collapse to one, so
// these make a patch. In an oblique cell it spreads to their neighbours, and a patch is all that touches a cluster.
#pragma once

#include "solvers/multigrid/bad_cells/bad_cells.h"

typedef struct {
  uint64_t patch;
  PetscMPIInt rank;   // that solves it
  uint32_t entities;  // a bit for each of the cell's, and last for its inside
} Share;

enum { MAX_SHARES = CURLEW_MAX_ENTITIES + 1 + 2 * CURLEW_MAX_VERTICES };

// Returns how many there are.
int ListShares(const CurlewReferenceCell *shape, const BadCell *cell, Share shares[MAX_SHARES]);
