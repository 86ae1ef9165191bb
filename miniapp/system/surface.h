// Integrals over a surface, on the host.
#pragma once

#include "forms/sampler.h"
#include "miniapp/model/model.h"

// A quadrature point on one side of a facet.
typedef struct {
  Sample *sample;
  int32_t facet;     // as an entity of the mesh
  double normal[3];  // out of the cell, of length 1
  double area;
} SurfacePoint;

// `visit` gets each point with the values there of the expressions, which may depend on the position and the region.
typedef struct {
  int size;
  const Expression *expressions;
  void (*visit)(void *context, const SurfacePoint *point, const double values[]);
  void *context;
  const double *solution;  // a local vector to sample, or NULL
  double *integrals;       // a local vector that gains the functions' products with the u that `visit` leaves, or NULL
} SurfaceIntegrand;

// On this rank's facets; an inner one is visited from each of its cells.
PetscErrorCode SurfaceIntegrate(Space space, Model model, const Group *surface, int order, SurfaceIntegrand integrand);

// Collective. Fills sides[entity] with from how many sides, on any rank, the entity is a facet of the surface.
PetscErrorCode SurfaceCountSides(Mesh mesh, const Group *surface, int sides[]);
