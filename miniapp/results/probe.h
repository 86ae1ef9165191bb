// The solution at the points of -probe.
#pragma once

#include "miniapp/program/findings.h"
#include "miniapp/results/locate.h"

typedef struct {
  int count;
  Location *locations;
} Probes;

// Refuses a point outside the mesh. The text may be NULL.
PetscErrorCode ProbesCreate(Space space, const char text[], Probes *probes);
PetscErrorCode ProbesDestroy(Probes *probes);
PetscErrorCode ProbesMeasure(const Probes *probes, Space space, const double local[], Findings *findings);
