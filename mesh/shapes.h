// The shapes of cells that a mesh may have, and what it asks of their reference cells.
#pragma once

#include <curlew/element.h>

int NodesPerCell(CurlewShape shape, int degree);
int EdgesPerCell(CurlewShape shape);

// A bit for each vertex of an entity of the reference cell, or of its inside.
unsigned EntityVertexSet(const CurlewReferenceCell *reference, int entity);
bool EntityLiesIn(const CurlewReferenceCell *reference, int entity, int other);

// For each entity of a reference cell, a bit for each that lies in it.
typedef struct {
  uint32_t of[CURLEW_MAX_ENTITIES];
} Closures;

Closures ShapeGetClosures(CurlewShape shape);

// Refuses 2D cells whose bounding box has depth.
PetscErrorCode CheckPlanar(const double lower[3], const double upper[3]);
PetscErrorCode RefuseShape(const char name[]);

// The place of a reference cell's vertex in the usual order of files, which goes round each quad.
static inline int CyclicVertex(CurlewShape shape, int vertex) {
  return shape == CURLEW_QUAD || shape == CURLEW_HEX ? vertex ^ (vertex >> 1 & 1) : vertex;
}
