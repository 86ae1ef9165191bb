// The connected components of a set of cells, or of a surface. Members that share a vertex are connected.
#pragma once

#include "mesh/space.h"

enum { NO_COMPONENT = -1 };

// Components are numbered alike on all ranks, and on any rank count.
typedef struct {
  Mesh mesh;
  int count;
  PetscInt64 *first_vertices;  // by component: the least id of its vertices
  int *cells, *entities;       // the component that holds each, or NO_COMPONENT
} Components;

// Collective. `members` is by cell; NULL stands for all.
PetscErrorCode ComponentsCreate(Mesh mesh, const bool members[], Components *components);
// The same, with the facets of a surface as further members.
PetscErrorCode ComponentsCreateWithFacets(Mesh mesh, const bool members[], const Group *surface,
                                          Components *components);
PetscErrorCode ComponentsDestroy(Components *components);
// Collective.
PetscErrorCode SurfaceCountComponents(Mesh mesh, const Group *surface, int *count);

// Collective. Makes anchored[component] with PetscMalloc: whether it holds a fixed unknown of the space.
PetscErrorCode ComponentsFindAnchored(const Components *components, Space space, bool **anchored);
// Makes labels[owned unknown] with PetscMalloc: its component, or NO_COMPONENT.
PetscErrorCode ComponentsLabelUnknowns(const Components *components, Space space, int **labels);
