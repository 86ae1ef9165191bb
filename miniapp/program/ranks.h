// How work, traffic and time are spread over the ranks.
#pragma once

#include <curlew/backend.h>
#include <jansson.h>

#include "mesh/space.h"

enum {
  RANK_CELLS,
  RANK_OWNED,
  RANK_GHOSTS,
  RANK_NEIGHBORS,
  RANK_HALO_BYTES,
  RANK_PEAK_BYTES,
  RANK_PHASES,
  NUM_RANK_FIGURES = RANK_PHASES + CURLEW_NUM_PHASES
};

typedef struct {
  double own[NUM_RANK_FIGURES], least[NUM_RANK_FIGURES], mean[NUM_RANK_FIGURES], most[NUM_RANK_FIGURES];
  bool timed;  // the phases were measured
} RankFigures;

PetscErrorCode RanksMeasureSpace(Space space, RankFigures *figures);
// Stops the backend's timers, and keeps their seconds for one of `steps`.
PetscErrorCode RanksStopTiming(CurlewBackend backend, PetscInt steps, RankFigures *figures);
// Collective. Adds the peak memory, and finds the spread of all figures.
PetscErrorCode RanksReduce(MPI_Comm comm, RankFigures *figures);

PetscErrorCode RanksPrint(MPI_Comm comm, const RankFigures *figures);
json_t *RanksDescribe(const RankFigures *figures);
