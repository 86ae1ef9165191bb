// The solution at the points of -probe.
#pragma once

#include <petscvec.h>

#include "miniapp/program/findings.h"
#include "miniapp/results/locate.h"

typedef struct {
  Discretization discretization;
  int count;
  Location *locations;
} ProbePoints;

// Refuses a point outside the mesh. The text may be NULL.
PetscErrorCode ProbesCreate(Discretization discretization, const char text[], ProbePoints *probes);
PetscErrorCode ProbesDestroy(ProbePoints *probes);
PetscErrorCode ProbesMeasure(const ProbePoints *probes, Vec local, Findings *findings);
