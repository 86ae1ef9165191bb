// A space on a backend: each block's geometry, restriction and basis.
#pragma once

#include <curlew/operator.h>

#include "mesh/facets.h"
#include "mesh/space.h"

typedef struct {
  CurlewGeometry geometry;
  CurlewRestriction restriction;
  CurlewBasis basis;
} Block;

// It points at the space; the operators made from it do not.
typedef struct Discretization {
  CurlewBackend backend;
  Space space;
  CurlewRule rule;
  int order;  // as for CurlewBasisCreate
  int num_blocks;
  Block *blocks;
  bool shares_geometry;
  const Group *surface;  // or NULL. With one, the blocks are not the mesh's but these batches
  FacetBatches facets;
} * Discretization;

// With an `owner`, on the same mesh, it shares that one's geometry. The first owner must outlive it.
PetscErrorCode DiscretizationCreate(CurlewBackend backend, Space space, Discretization owner, CurlewRule rule,
                                    int order, Discretization *created);
// Collective. The traces of the same space on a surface, with the Gauss rule of this order.
PetscErrorCode DiscretizationCreateOnSurface(Discretization cells, const Group *surface, int order,
                                             Discretization *created);
// The same on any list of facets.
PetscErrorCode DiscretizationCreateOnFacets(Discretization cells, const Group *surface, int order,
                                            Discretization *created);
PetscErrorCode DiscretizationDestroy(Discretization *discretization);
// On cells, for the operators and fields made from now on.
PetscErrorCode DiscretizationSetQuadrature(Discretization discretization, CurlewRule rule, int order);
// Collective. Whether all cells are.
PetscErrorCode DiscretizationFindAffine(Discretization discretization, int *affine);

// Zero, on this rank alone, as [owned | ghosts | fixed].
PetscErrorCode DiscretizationCreateLocalVector(Discretization discretization, Vec *local);
