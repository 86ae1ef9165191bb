// A narrow gap in a circuit is a small share of its source, however narrow, and removing that share would close it.
#pragma once

#include "miniapp/system/system.h"

// Refuses the source if the field that was removed from it carries most of its current density through a cell that has
// none. source_squares[cell] are the source's squared L2 norms.
PetscErrorCode RefuseGaps(System system, const Components *pieces, const double source_squares[], Vec removed);
