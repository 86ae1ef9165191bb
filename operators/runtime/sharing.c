#include "runtime/sharing.h"

#include <time.h>

#include "runtime/runtime.h"

// A kernel that some rank holds. All ranks list the same ones, in the same order.
typedef struct {
  Kernel own;  // NULL if this rank does not hold it
  PetscMPIInt provider;
} Share;

typedef struct {
  MPI_Comm comm;
  PetscMPIInt rank, ranks;
  int num_held, num_shares;
  Kernel *held;     // those that are not yet among the shares
  uint64_t *names;  // of those
  Share *shares;
} Meeting;

// Ranks with unlike processors or compilers give the same source different names.
static uint64_t Name(CurlewBackend backend, Kernel kernel) {
  const Text *compiler = &backend->compiler_description, *source = &kernel->compilation.source;
  const uint64_t parts[] = {HashBytes(compiler->data, compiler->size), HashBytes(source->data, source->size)};

  return HashBytes(parts, sizeof parts);
}

static Kernel TakeByName(Meeting *meeting, uint64_t name) {
  for (int h = 0; h < meeting->num_held; h++) {
    Kernel kernel = meeting->held[h];
    if (meeting->names[h] != name) continue;
    meeting->held[h] = meeting->held[--meeting->num_held];
    meeting->names[h] = meeting->names[meeting->num_held];
    return kernel;
  }
  return NULL;
}

// Adds all that the speaker still holds. Share s goes to the first rank from s on that holds it, which spreads the
// work.
static PetscErrorCode AddSharesOf(Meeting *meeting, PetscMPIInt speaker) {
  const int first = meeting->num_shares, ranks = meeting->ranks;
  int count = meeting->num_held, *distances;
  uint64_t *names;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Bcast(&count, 1, MPI_INT, speaker, meeting->comm));
  PetscCall(PetscMalloc2(count, &names, count, &distances));
  if (meeting->rank == speaker) PetscCall(PetscArraycpy(names, meeting->names, count));
  PetscCallMPI(MPI_Bcast(names, count, MPI_UINT64_T, speaker, meeting->comm));
  meeting->num_shares += count;
  PetscCall(PetscRealloc(meeting->num_shares * sizeof(Share), &meeting->shares));
  Share *added = meeting->shares + first;
  for (int s = 0; s < count; s++) {
    added[s].own = TakeByName(meeting, names[s]);
    distances[s] = added[s].own ? (meeting->rank + ranks - (first + s) % ranks) % ranks : ranks;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, distances, count, MPI_INT, MPI_MIN, meeting->comm));
  for (int s = 0; s < count; s++) added[s].provider = (first + s + distances[s]) % ranks;
  PetscCall(PetscFree2(names, distances));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It takes a round for each rank that holds a kernel which none before it does: few, however many ranks there are.
static PetscErrorCode ListShares(Meeting *meeting) {
  PetscFunctionBeginUser;
  for (;;) {
    PetscMPIInt speaker = meeting->num_held ? meeting->rank : meeting->ranks;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, meeting->comm));
    if (speaker == meeting->ranks) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(AddSharesOf(meeting, speaker));
  }
}

// MPI would spin, on cores that the compilers may need.
static PetscErrorCode SleepUntilDone(MPI_Request *request) {
  const struct timespec pause = {.tv_nsec = 200000};

  PetscFunctionBeginUser;
  for (int done = 0;; (void)nanosleep(&pause, NULL)) {
    PetscCallMPI(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    if (done) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

// The size of a binary stays zero if its provider failed.
static PetscErrorCode Provide(CurlewBackend backend, const Meeting *meeting, int sizes[]) {
  const Share *shares = meeting->shares;
  MPI_Request request;

  PetscFunctionBeginUser;
  for (int s = 0; s < meeting->num_shares; s++)
    if (shares[s].provider == meeting->rank) PetscCall(KernelRelease(backend, shares[s].own));
  for (int s = 0; s < meeting->num_shares; s++) {
    if (shares[s].provider != meeting->rank) continue;
    const Compilation *compilation = &shares[s].own->compilation;
    PetscCall(KernelAwaitBinary(backend, shares[s].own));
    if (!compilation->error) PetscCall(PetscMPIIntCast(compilation->binary.size, &sizes[s]));
  }
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, sizes, meeting->num_shares, MPI_INT, MPI_MAX, meeting->comm, &request));
  PetscCall(SleepUntilDone(&request));  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Without a binary each rank tries for itself, and so has the compiler's own complaint to raise at the launch.
static PetscErrorCode Receive(CurlewBackend backend, MPI_Comm comm, Share share, int size) {
  char *binary;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(size, &binary));
  PetscCallMPI(MPI_Bcast(binary, size, MPI_BYTE, share.provider, comm));
  if (share.own && size) PetscCall(TextAppend(&share.own->compilation.binary, binary, size));
  if (share.own) PetscCall(KernelRelease(backend, share.own));
  PetscCall(PetscFree(binary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HandOut(CurlewBackend backend, const Meeting *meeting) {
  const double start = MPI_Wtime();
  int *sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(meeting->num_shares, &sizes));
  PetscCall(Provide(backend, meeting, sizes));
  for (int s = 0; s < meeting->num_shares; s++) {
    const Share share = meeting->shares[s];
    if (share.provider == meeting->rank)
      PetscCallMPI(MPI_Bcast(share.own->compilation.binary.data, sizes[s], MPI_BYTE, share.provider, meeting->comm));
    else
      PetscCall(Receive(backend, meeting->comm, share, sizes[s]));
  }
  PetscCall(PetscFree(sizes));
  const double seconds = MPI_Wtime() - start;
  PetscCall(PetscInfo(NULL, "Shared %d kernels in %.3f s\n", meeting->num_shares, seconds));
  backend->info.kernel_seconds += seconds;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsShare(CurlewBackend backend, MPI_Comm comm) {
  Meeting meeting = {.comm = comm};

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &meeting.rank));
  PetscCallMPI(MPI_Comm_size(comm, &meeting.ranks));
  PetscCall(KernelStoreListHeld(backend->kernels, &meeting.num_held, &meeting.held));
  PetscCall(PetscMalloc1(meeting.num_held, &meeting.names));
  for (int h = 0; h < meeting.num_held; h++) meeting.names[h] = Name(backend, meeting.held[h]);
  PetscCall(ListShares(&meeting));
  if (meeting.num_shares) PetscCall(HandOut(backend, &meeting));
  PetscCall(PetscFree(meeting.held));
  PetscCall(PetscFree(meeting.names));
  PetscCall(PetscFree(meeting.shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}
