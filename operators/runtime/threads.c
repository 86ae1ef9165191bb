#include "runtime/threads.h"

#include <omp.h>
#include <sched.h>

#include "runtime/quota.h"

enum { MOST_THREADS = 16, COPY_BYTES = 2 << 20 };  // a thread fills a whole huge page

static int threads = 1;
static bool settled;

// Only LLVM's and Intel's OpenMP have it, and their idle threads spin for 200 ms.
// NOLINTNEXTLINE(readability-redundant-declaration): their omp.h does not make it weak
extern void kmp_set_blocktime(int milliseconds) __attribute__((weak));

int HostThreads(void) {
  return threads;
}

void HostThreadsSet(int count) {
  threads = count;
  settled = true;
}

// Under OMP_PROC_BIND the main thread is already tied to one place, and the places together are the rank's cores.
static void MarkCores(int mine[CPU_SETSIZE]) {
  cpu_set_t mask;
  int cores[CPU_SETSIZE];

  if (sched_getaffinity(0, sizeof mask, &mask)) CPU_ZERO(&mask);
  for (int place = 0; place < omp_get_num_places(); place++) {
    const int count = omp_get_place_num_procs(place);

    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, cores);
    for (int i = 0; i < count; i++) CPU_SET(cores[i], &mask);
  }
  for (int core = 0; core < CPU_SETSIZE; core++) mine[core] = CPU_ISSET(core, &mask) != 0;
}

// Each core is divided among the ranks that may run on it, and the quota among all ranks of the node.
static PetscErrorCode ShareCores(MPI_Comm comm, int *count) {
  int mine[CPU_SETSIZE], users[CPU_SETSIZE];
  PetscMPIInt neighbours;
  MPI_Comm node;
  double share = 0;

  PetscFunctionBeginUser;
  MarkCores(mine);
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &neighbours));
  PetscCallMPI(MPI_Allreduce(mine, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node));
  PetscCallMPI(MPI_Comm_free(&node));
  for (int core = 0; core < CPU_SETSIZE; core++) share += mine[core] ? 1.0 / users[core] : 0;
  *count = (int)PetscClipInterval(fmin(share, QuotaOfCores() / neighbours) + 1e-6, 1, MOST_THREADS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HostThreadsSetUp(MPI_Comm comm) {
  const char *asked = getenv("OMP_NUM_THREADS");
  PetscMPIInt size, world;

  PetscFunctionBeginUser;
  if (settled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &world));
  settled = size == world;
  if (settled) PetscCall(ShareCores(comm, &threads));
  if (asked && atoi(asked) > 0) threads = atoi(asked);
  if (kmp_set_blocktime && !getenv("KMP_BLOCKTIME") && !getenv("OMP_WAIT_POLICY")) kmp_set_blocktime(1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscCount PrefixSum(PetscCount count, PetscInt values[]) {
  enum { MOST_PARTS = 64 };
  const int parts = count < 16 * PARALLEL_GRAIN ? 1 : PetscMin(threads, MOST_PARTS);
  PetscCount before[MOST_PARTS + 1] = {0}, total = 0;

  PARALLEL_TASKS(part, parts - 1) {
    PetscCount sum = 0;

    FOR_PART(i, part, parts, count) sum += values[i];
    before[part + 1] = sum;
  }
  for (int part = 1; part < parts; part++) before[part] += before[part - 1];
  PARALLEL_TASKS(part, parts) {
    PetscCount sum = before[part];

    FOR_PART(i, part, parts, count) {
      const PetscInt value = values[i];

      values[i] = (PetscInt)sum;
      sum += value;
    }
    if (part == parts - 1) total = sum;
  }
  return total;
}

void ParallelFill(void *to, int byte, size_t bytes) {
  PARALLEL_TASKS(piece, (bytes + COPY_BYTES - 1) / COPY_BYTES) {
    const size_t start = (size_t)piece * COPY_BYTES;

    memset((char *)to + start, byte, PetscMin((size_t)COPY_BYTES, bytes - start));
  }
}

void ParallelCopy(void *to, const void *from, size_t bytes) {
  PARALLEL_TASKS(piece, (bytes + COPY_BYTES - 1) / COPY_BYTES) {
    const size_t start = (size_t)piece * COPY_BYTES;

    memcpy((char *)to + start, (const char *)from + start, PetscMin((size_t)COPY_BYTES, bytes - start));
  }
}
