#include "miniapp/program/ranks.h"

#include <sys/resource.h>

static const char *const names[NUM_RANK_FIGURES] = {"cells",
                                                    "owned",
                                                    "ghosts",
                                                    "neighbors",
                                                    "halo_bytes",
                                                    "peak_memory_bytes",
                                                    "in_kernels_seconds",
                                                    "halo_wait_seconds",
                                                    "reduction_seconds"};

// A rank sends owned values to those that hold them as ghosts, and its own ghosts back to their owners.
PetscErrorCode RanksMeasureSpace(Space space, RankFigures *figures) {
  const PetscMPIInt *owners, *users;
  PetscMPIInt num_owners, num_users, *both;
  const PetscInt *user_starts;

  PetscFunctionBeginUser;
  PetscCall(PetscSFSetUp(space->halo));
  PetscCall(PetscSFGetRootRanks(space->halo, &num_owners, &owners, NULL, NULL, NULL));
  PetscCall(PetscSFGetLeafRanks(space->halo, &num_users, &users, &user_starts, NULL));
  PetscInt neighbors = num_owners + num_users;
  PetscCall(PetscMalloc1(neighbors, &both));
  PetscCall(PetscArraycpy(both, owners, num_owners));
  PetscCall(PetscArraycpy(PetscSafePointerPlusOffset(both, num_owners), users, num_users));
  PetscCall(PetscSortRemoveDupsMPIInt(&neighbors, both));
  PetscCall(PetscFree(both));
  figures->own[RANK_CELLS] = (double)space->mesh->cells;
  figures->own[RANK_OWNED] = (double)space->owned;
  figures->own[RANK_GHOSTS] = (double)space->ghosts;
  figures->own[RANK_NEIGHBORS] = (double)neighbors;
  figures->own[RANK_HALO_BYTES] =
      sizeof(double) * ((double)space->ghosts + (num_users ? (double)user_starts[num_users] : 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RanksStopTiming(CurlewBackend backend, PetscInt steps, RankFigures *figures) {
  PetscFunctionBeginUser;
  PetscCall(CurlewBackendSetTiming(backend, PETSC_FALSE));
  for (int phase = 0; phase < CURLEW_NUM_PHASES; phase++)
    figures->own[RANK_PHASES + phase] = CurlewBackendGetInfo(backend)->phase_seconds[phase] / (double)steps;
  figures->timed = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RanksReduce(MPI_Comm comm, RankFigures *figures) {
  struct rusage usage;
  int ranks;

  PetscFunctionBeginUser;
  PetscCheck(!getrusage(RUSAGE_SELF, &usage), PETSC_COMM_SELF, PETSC_ERR_SYS, "getrusage failed");
  figures->own[RANK_PEAK_BYTES] = 1024 * (double)usage.ru_maxrss;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Allreduce(figures->own, figures->least, NUM_RANK_FIGURES, MPI_DOUBLE, MPI_MIN, comm));
  PetscCallMPI(MPI_Allreduce(figures->own, figures->mean, NUM_RANK_FIGURES, MPI_DOUBLE, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(figures->own, figures->most, NUM_RANK_FIGURES, MPI_DOUBLE, MPI_MAX, comm));
  for (int i = 0; i < NUM_RANK_FIGURES; i++) figures->mean[i] /= ranks;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CountFigures(const RankFigures *figures) {
  return figures->timed ? NUM_RANK_FIGURES : RANK_PHASES;
}

PetscErrorCode RanksPrint(MPI_Comm comm, const RankFigures *figures) {
  PetscFunctionBeginUser;
  PetscCall(PetscPrintf(comm, "%-32s %11s %11s %11s\n", "A rank", "min", "mean", "max"));
  for (int i = 0; i < CountFigures(figures); i++) {
    PetscCall(PetscPrintf(comm,
                          i < RANK_PHASES ? "%14s%-18s %11.0f %11.1f %11.0f\n" : "%14s%-18s %11.2e %11.2e %11.2e\n", "",
                          names[i], figures->least[i], figures->mean[i], figures->most[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_t *RanksDescribe(const RankFigures *figures) {
  json_t *json = json_object();
  for (int i = 0; i < CountFigures(figures); i++) {
    json_t *spread =
        json_pack("{sf sf sf}", "min", figures->least[i], "mean", figures->mean[i], "max", figures->most[i]);
    if (!json_object_set_new(json, names[i], spread)) continue;
    json_decref(json);
    return NULL;
  }
  return json;
}
