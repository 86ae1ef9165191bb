// Members of a one-component space, worked on the host from tabulated functions alone.
#pragma once

#include <curlew/hanging.h>

#include "mesh/space.h"
#include "tests/support/formula.h"

typedef struct {
  CurlewLayout layout;
  CurlewIndices indices;
  CurlewHalving halving;  // if there are masks
} TestIndices;

PetscErrorCode TestIndicesCreate(Space space, int block, TestIndices *indices);
PetscErrorCode TestIndicesDestroy(TestIndices *indices);
// The oriented unknowns of one cell.
void TestGather(const TestIndices *indices, PetscInt cell, const double local[], double unknowns[]);

PetscErrorCode TestUpdateGhosts(Space space, double local[]);
// A local vector from PetscMalloc with random owned unknowns, matching ghosts, and zero for the fixed ones.
PetscErrorCode TestCreateRandomField(Space space, uint64_t seed, double **local);

// L2 norms over the whole mesh.
typedef struct {
  double value, derivative;
} TestNorms;

// The norms of a local vector's field less a formula, or of the field itself for a NULL formula.
PetscErrorCode TestMeasureError(Space space, const double local[], const TestFormula *formula, TestNorms *norms);
