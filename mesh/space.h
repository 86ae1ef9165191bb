// A finite-element space on a mesh: its numbering, orientations and halo.
#pragma once

#include <curlew/restriction.h>

#include "mesh/mesh.h"

// A rank's local vector is [owned | ghosts | fixed], with components interlaced. Owned unknowns on vertices, edges
// and faces come first, by entity; those inside cells follow, cell by cell. Fixed unknowns are those on the Dirichlet
// surfaces: every rank that touches one keeps its own copy, and no rank owns it.
typedef struct Space {
  Mesh mesh;
  CurlewFamily family;
  int degree, components;
  PetscInt owned, ghosts, fixed, local_size;
  PetscInt64 global_size;   // the dimension of the space, fixed unknowns included
  PetscSF halo;             // roots are the owned unknowns; leaves 0 to ghosts - 1 are the ghosts
  CurlewElement *elements;  // by block

  // The unknowns of an entity or of a cell's inside are consecutive. An entity's are measured in the frame that
  // mesh->vertex_ids gives it. Ghosts are grouped by their owner's rank, and fixed unknowns by their surface.
  int entity_sizes[HANGING_ENTITY + 1];  // by shape, all components together
  int32_t *entity_starts;                // by entity, in the local vector
  PetscInt *inside_starts;               // by block
  int num_dirichlet;
  PetscInt *dirichlet_starts;  // by Dirichlet surface, and last local_size
  uint32_t
      *dirichlet_sights;  // in a periodic mesh, by cell: a bit for each entity that it sees on the surface fixing it
} * Space;

// Collective. The mesh must outlive the space.
PetscErrorCode SpaceCreate(Mesh mesh, CurlewFamily family, int degree, int components, int num_dirichlet,
                           const Group *const dirichlet[], Space *space);
PetscErrorCode SpaceDestroy(Space *space);

// Host arrays from PetscMalloc, ready for CurlewRestrictionCreate with CURLEW_OWN: plain in H1, and in H(curl)
// oriented, or on tets and prisms from degree 2 curl-oriented. A block with hanging nodes adds masks.
PetscErrorCode SpaceCreateIndices(Space space, int block, CurlewLayout *layout, CurlewIndices *indices);
// The same for some cells, counted within the block, in the order given.
PetscErrorCode SpaceCreateIndicesOfCells(Space space, int block, PetscInt count, const int32_t cells[],
                                         CurlewLayout *layout, CurlewIndices *indices);

// For arrays that no restriction took.
PetscErrorCode SpaceDestroyIndices(CurlewIndices *indices);

// Makes borrowed[cell][node] with PetscMalloc: whether the offset is that of an unknown of the cell's parent.
PetscErrorCode SpaceFindBorrowed(Space space, int block, bool **borrowed);
// Collective, on the host. Sets the ghosts, and the fixed unknowns of entities that other ranks own.
PetscErrorCode SpaceCopyFromOwners(Space space, double local[]);

// Between a local vector on the host and some cells' own unknowns, as [function][cell][component]. The second is the
// transpose, and overwrites the unknowns.
PetscErrorCode SpaceGatherCells(Space space, int block, PetscInt count, const int32_t cells[], const double local[],
                                double unknowns[]);
PetscErrorCode SpaceAddCells(Space space, int block, PetscInt count, const int32_t cells[], double unknowns[],
                             double local[]);
// For all cells of a block, as [cell][component][function]. The second undoes the first, on quads and hexes.
PetscErrorCode SpaceGatherBlock(Space space, int block, const double local[], double unknowns[]);
PetscErrorCode SpaceSetBlock(Space space, int block, const double unknowns[], double local[]);

// Fills values[count][components * value size] at the physical points[count][dim]. Each rank calls it as often as it
// needs, so it must not communicate.
typedef struct {
  PetscErrorCode (*evaluate)(void *context, PetscInt count, const double points[], double values[]);
  void *context;
} SpaceFunction;

// Both write into a local vector on the host. The first sets every unknown.
PetscErrorCode SpaceInterpolate(Space space, SpaceFunction function, double local[]);
// Collective. Sets the fixed unknowns from a function for each Dirichlet surface. Where surfaces meet, the later one
// holds. In a periodic mesh a function is taken on its surface, and never on the side joined to that.
PetscErrorCode SpaceInterpolateDirichlet(Space space, const SpaceFunction functions[], double local[]);
