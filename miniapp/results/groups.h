// How results name a region or a surface.
#pragma once

#include "mesh/mesh.h"
#include "miniapp/program/findings.h"

typedef struct {
  char text[256];
} Label;

// Its name, or else its number.
Label LabelOf(const Group *group);
// {"number": ..., "name": ...}, without a name that is not UTF-8, and with one more number if there is a key.
json_t *GroupDescribe(const Group *group, const char key[], double value);

// Collective.
PetscErrorCode GroupCountMembers(Mesh mesh, const Group *group, PetscInt64 *members);
// Collective. Refuses a surface without facets.
PetscErrorCode GroupCheckFacets(Mesh mesh, const char option[], const Group *surface);
