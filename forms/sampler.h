// Cells and a solution at any reference points, on the host's threads: for surfaces, probes and output.
#pragma once

#include "forms/gather.h"
#include "forms/tabulation.h"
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
  Discretization discretization;
  Space space;
  CurlewCellMap map;
  int block, points;
  PetscInt run;                   // the cells that a thread takes at once
  Sample *samples;                // [thread][cell][point]
  Tabulation geometry, solution;  // with a column for each component of each cell
} * Sampler;

// For `points` reference points in each cell of a block, of which a call takes about `cells`.
PetscErrorCode SamplerCreate(Discretization discretization, int block, int points, PetscInt cells, Sampler *created);
PetscErrorCode SamplerDestroy(Sampler *sampler);
PetscErrorCode SamplerSetPoints(Sampler sampler, const double reference[]);
// As TabulationSetGrid.
PetscErrorCode SamplerSetGrid(Sampler sampler, int line);

// Takes the samples of the chosen cell number `i`, on any thread.
typedef void SampleTaker(void *context, PetscCount i, const Sample samples[]);

// Without a local vector these leave out u and du. The second fills samples[cell][point].
PetscErrorCode SamplerVisit(Sampler sampler, CellChoice cells, Vec local, SampleTaker *take, void *context);
PetscErrorCode SamplerRun(Sampler sampler, CellChoice cells, Vec local, Sample samples[]);
