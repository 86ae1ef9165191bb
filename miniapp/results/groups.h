// Regions and surfaces as results name and check them.
#pragma once

#include "mesh/space.h"
#include "miniapp/model/groups.h"
#include "miniapp/program/findings.h"

// {"number": ..., "name": ...}, without a name that is not UTF-8, and with one more number if there is a key.
json_t *GroupDescribe(const Group *group, const char key[], double value);

// Collective, in H1. Whether a facet of the surface, other than those marked in ignored[entity] if that is not NULL,
// has a vertex whose value Dirichlet surface number `piece` fixes.
PetscErrorCode GroupTouches(Space space, const Group *surface, const int ignored[], int piece, int *touches);
