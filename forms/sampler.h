// Cells and a solution at any reference points, on the host: for surfaces, probes and output.
#pragma once

#include "forms/tabulation.h"
#include "mesh/space.h"
#include "mesh/vectors.h"

// Vectors have three entries, so a 2D cell stands for a slab of unit thickness.
typedef struct {
  double x[3];
  double tangents[3][3];   // the Jacobian's columns
  double gradients[3][3];  // of the reference coordinates
  double determinant;
  double u[3];
  double du[9];  // the gradient as [component][3], or the curl, which in 2D is du[0]
} Sample;

typedef struct Sampler {
  Space space;
  CurlewCellMap map;
  int block, points;
  PetscInt capacity;              // the most cells in one call
  Sample *samples;                // [cell][point]
  Tabulation geometry, solution;  // with a column for each component of each cell
} * Sampler;

// For `points` reference points in each of up to `cells` cells of a block. The capacity may be less.
PetscErrorCode SamplerCreate(Space space, int block, int points, PetscInt cells, Sampler *created);
PetscErrorCode SamplerDestroy(Sampler *sampler);
PetscErrorCode SamplerSetPoints(Sampler sampler, const double reference[]);
// As TabulationSetGrid.
PetscErrorCode SamplerSetGrid(Sampler sampler, int line);

// Fills the samples of some cells, counted within the block. Without a local vector it leaves out u and du.
PetscErrorCode SamplerRun(Sampler sampler, PetscInt count, const int32_t cells[], const double local[]);
