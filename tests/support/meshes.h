// Small meshes whose cells meet in every way. Each seed gives the same mesh on any rank count.
#pragma once

#include "mesh/mesh.h"

// The orders in which a cell can list its vertices, mirrored ones included: 48 for a hex, 24 for a tet, 12 for a prism.
int TestCountSymmetries(CurlewShape shape);

// A sheared box of cubes^dim cubes, cut up for simplices and prisms, with every vertex moved by up to jitter / 2 of a
// cube along each axis. Vertices and cells are numbered at random, and each cell lists its vertices in a random
// symmetry.
PetscErrorCode TestMeshCreateShuffled(MPI_Comm comm, CurlewShape shape, int cubes, double jitter, uint64_t seed,
                                      Mesh *mesh);

// Cuts about one cell in `odds`, and those that balance them, `times` times over.
PetscErrorCode TestMeshRefineAtRandom(int times, int odds, Mesh *mesh);

// Separate pairs of cells that share a facet, with vertices numbered at random. Pair k, for `count` values from
// `first`, has symmetries k / n and k % n, where n is TestCountSymmetries: n * n pairs are all there are.
PetscErrorCode TestMeshCreatePairs(MPI_Comm comm, CurlewShape shape, int first, int count, Mesh *mesh);
