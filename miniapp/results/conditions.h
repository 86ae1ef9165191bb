// The condition on each surface and on the rest of the boundary, and the periodic joins, for the report.
#pragma once

#include "miniapp/model/model.h"
#include "miniapp/program/findings.h"

// Collective.
PetscErrorCode ConditionsDescribe(Model model, Mesh mesh, Findings *description);
