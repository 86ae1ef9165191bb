#include "miniapp/program/launcher.h"

#include <petscsys.h>

bool LauncherStartedOneRank(void) {
  static const char *const signs[] = {"PMI_RANK",    "PMI_ID",      "PMIX_RANK",     "SLURM_STEP_ID",
                                      "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK"};
  const char *size = getenv("PMI_SIZE") ? getenv("PMI_SIZE") : getenv("OMPI_COMM_WORLD_SIZE");

  if (size) return !strcmp(size, "1");
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(signs); s++)
    if (getenv(signs[s])) return false;
  return true;
}

// The schedulers come last: an mpiexec that runs under one hands the number of its own daemon on to all ranks.
int LauncherGetLocalRank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                      "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};

  for (size_t n = 0; n < PETSC_STATIC_ARRAY_LENGTH(names); n++) {
    const char *value = getenv(names[n]);
    if (value) return atoi(value);
  }
  return -1;
}
