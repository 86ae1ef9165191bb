// Where a periodic mesh's sides are joined: entities that their cells see in different places.
#pragma once

#include "mesh/mesh.h"

typedef struct Joins *Joins;

// Collective. Gives NULL for a mesh that is not periodic.
PetscErrorCode JoinsCreate(Mesh mesh, Joins *created);
PetscErrorCode JoinsDestroy(Joins *joins);

// Each joined facet, from both of its cells.
const Group *JoinsGetFacets(Joins joins);
// Of a facet, or of a ridge: an edge in 3D and a vertex in 2D.
bool JoinsHas(Joins joins, int32_t entity);
// 0 from one cell of a joined facet, and 1 from the other.
int JoinsGetSide(Joins joins, Facet facet);

enum { VIEW_POINTS = 3 };

// Points inside an entity, which correspond from whichever cell it is seen, as do the tangents there.
typedef struct {
  int axes;
  double points[VIEW_POINTS * 3];        // [point][dim]
  double tangents[VIEW_POINTS * 2 * 3];  // [point][axis][dim]
} EntityView;

// `part` may be a ridge too.
PetscErrorCode JoinsView(Joins joins, Facet part, EntityView *view);
