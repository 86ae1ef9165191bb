// A finite-element space on a mesh: the numbering of its unknowns, and functions interpolated into it.
#pragma once

#include <curlew/mesh.h>
#include <petscsf.h>

typedef struct CurlewSpace *CurlewSpace;

// Collective. The mesh must outlive the space.
//
//   degree       from 1 to CURLEW_MAX_DEGREE; see CurlewFamilyInfo for what the solvers support
//   components   copies of the family's element: 3 makes a displacement of H1, while one H(curl) field is 1
//   dirichlet    [num_dirichlet]: the mesh's surfaces on which all components are fixed; may be NULL if there are none
PetscErrorCode CurlewSpaceCreate(CurlewMesh mesh, CurlewFamily family, int degree, int components, int num_dirichlet,
                                 const CurlewGroup dirichlet[], CurlewSpace *space);
PetscErrorCode CurlewSpaceDestroy(CurlewSpace *space);

// A local vector holds every unknown that this rank's cells touch. The components of a node are adjacent.
//
//   0                                          owned        owned + ghosts     local_size
//   | on vertices, edges, faces | inside cells | by owner's rank | by Dirichlet surface |
//   |<------- this rank's part of a Vec ------>|<--- ghosts ---->|<------- fixed ------>|
//
// No rank owns a fixed unknown, so it is in no Vec or Mat; each rank that touches it has a copy.
typedef struct {
  CurlewMesh mesh;
  CurlewFamily family;
  int degree, components;
  PetscInt owned, ghosts, fixed, local_size;  // entries, all components together
  PetscInt64 global_size;                     // the dimension of the space, fixed unknowns included
  PetscSF halo;  // the space's own: its roots are the owned unknowns, and its leaves 0 to ghosts - 1 the ghosts
} CurlewSpaceInfo;

CurlewSpaceInfo CurlewSpaceGetInfo(CurlewSpace space);

// A function of position. Each rank calls it as often as it needs, so it must not communicate.
//
//   points   [count][dim], physical
//   values   [count][components][value size], to be filled; the value size is 1 in H1 and dim in H(curl)
typedef struct {
  PetscErrorCode (*evaluate)(void *context, PetscInt count, const double points[], double values[]);
  void *context;
} CurlewFunction;

// These three take local[local_size], on the host.
//
// Sets every entry.
PetscErrorCode CurlewSpaceInterpolate(CurlewSpace space, CurlewFunction function, double local[]);
// Collective. Sets the fixed entries from functions[num_dirichlet], one for each Dirichlet surface. Where surfaces
// meet, the later one holds. In a periodic mesh a function is taken on its surface, never on the side joined to that.
PetscErrorCode CurlewSpaceInterpolateDirichlet(CurlewSpace space, const CurlewFunction functions[], double local[]);
// Collective. Sets the ghosts from their owners, and makes the ranks' copies of each fixed unknown equal.
PetscErrorCode CurlewSpaceCopyFromOwners(CurlewSpace space, double local[]);
