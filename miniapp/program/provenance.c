#include "miniapp/program/provenance.h"

#include "commit.h"

typedef struct {
  char host[MPI_MAX_PROCESSOR_NAME];
  CurlewGpu gpu;
} RankPlace;

static json_t *DescribePlace(const RankPlace *place) {
  const bool gpu = place->gpu.uuid[0];
  return json_pack("{so* so* ss*}", "host", json_string(place->host), "gpu",
                   gpu ? json_integer(place->gpu.number) : NULL, "uuid", gpu ? place->gpu.uuid : NULL);
}

static PetscErrorCode GatherPlacement(MPI_Comm comm, const CurlewGpu *gpu, json_t *placement) {
  RankPlace own = {.gpu = *gpu}, *places;
  int rank, ranks, length;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Get_processor_name(own.host, &length));
  const int count = rank == 0 ? ranks : 0;
  PetscCall(PetscMalloc1(count + 1, &places));
  PetscCallMPI(MPI_Gather(&own, sizeof own, MPI_BYTE, places, sizeof own, MPI_BYTE, 0, comm));
  for (int i = 0; i < count; i++) {
    PetscCheck(!json_array_append_new(placement, DescribePlace(&places[i])), PETSC_COMM_SELF, PETSC_ERR_LIB,
               "Jansson could not list the ranks");
  }
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProvenancePrintVersion(MPI_Comm comm) {
  char petsc[256];

  PetscFunctionBeginUser;
  PetscCall(PetscGetVersion(petsc, sizeof petsc));
  PetscCall(PetscPrintf(comm, "curlew %s%s%s\n%s, %s CUDA, with %d-bit indices\n", CURLEW_VERSION,
                        CURLEW_COMMIT[0] ? ", commit " : "", CURLEW_COMMIT, petsc,
                        PetscDefined(HAVE_CUDA) ? "with" : "without", (int)(CHAR_BIT * sizeof(PetscInt))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProvenanceDescribe(MPI_Comm comm, MPI_Comm on_gpu, CurlewBackend backend, json_t **json) {
  const CurlewGpu *gpu = &CurlewBackendGetInfo(backend)->gpu;
  char petsc[256], mpi[MPI_MAX_LIBRARY_VERSION_STRING], *options;
  json_t *placement = json_array();
  int length, sharers;

  PetscFunctionBeginUser;
  PetscCall(GatherPlacement(comm, gpu, placement));
  PetscCallMPI(MPI_Comm_size(on_gpu, &sharers));
  sharers = gpu->uuid[0] && sharers > 1;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sharers, 1, MPI_INT, MPI_SUM, comm));
  if (sharers) {
    PetscCall(PetscFPrintf(comm, stderr,
                           "warning: %d ranks share a GPU with another, so the timings say nothing of scaling; start "
                           "one rank for each GPU\n",
                           sharers));
  }
  PetscCall(PetscGetVersion(petsc, sizeof petsc));
  PetscCallMPI(MPI_Get_library_version(mpi, &length));
  mpi[strcspn(mpi, "\n")] = 0;
  PetscCall(PetscOptionsGetAll(NULL, &options));
  // clang-format off
  *json = json_pack("{ss* s{ss si so* ss ss*} so* so sb}",
                    "commit", CURLEW_COMMIT[0] ? CURLEW_COMMIT : NULL,
                    "versions",
                      "petsc", petsc,
                      "petsc_index_bits", (int)(CHAR_BIT * sizeof(PetscInt)),
                      "mpi", json_string(mpi),
                      "compiler", __VERSION__,
                      "cuda", gpu->versions[0] ? gpu->versions : NULL,
                    "options", json_string(options),
                    "placement", placement,
                    "ranks_share_gpu", sharers > 0);
  // clang-format on
  PetscCall(PetscFree(options));
  PetscCheck(*json, PETSC_COMM_SELF, PETSC_ERR_LIB, "Jansson could not describe the launch");
  PetscFunctionReturn(PETSC_SUCCESS);
}
