// Ranks share kernels without a disk cache, and so without its lock. Kernel n writes the number n.
#include "runtime/sharing.h"

#include "runtime/runtime.h"
#include "support/harness.h"

static int rank, ranks;

static Kernel RequestWriting(const char value[], int n) {
  Text source = {0};
  Kernel kernel;
  OK(TextPrint(&source,
               OnCuda() ? "extern \"C\" __global__ void CurlewKernel(double *y) { *y = %s%d; }\n"
                        : "void CurlewKernel(double *const *y) { **y = %s%d; }\n",
               value, n));
  OK(KernelRequest(backend, &source, 1, &kernel));
  return kernel;
}

static Kernel Request(int n) {
  return RequestWriting("", n);
}

// Gives whether this rank compiled it.
static int Run(int n) {
  double *y = Garbage(backend, 1);
  const int before = backend->info.kernels_compiled;
  OK(KernelLaunch(backend, Request(n), (LaunchShape){1, 1, 0}, &y));
  ExpectResult("the kernel's number", y, &(double){n}, 1);
  return backend->info.kernels_compiled - before;
}

static int Sum(int own) {
  assert_int_equal(MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD), MPI_SUCCESS);
  return own;
}

static void CommonKernelsAreSpreadOverTheRanks(void **state) {
  (void)state;
  int compiled = 0;
  for (int k = 0; k < 2 * ranks; k++) Request(100 + (k + rank) % (2 * ranks));
  OK(KernelsShare(backend, PETSC_COMM_WORLD));
  for (int k = 0; k < 2 * ranks; k++) compiled += Run(100 + k);
  assert_int_equal(compiled, 2);
}

// The first rank holds none. Each other has one of its own, and one with all the rest.
static void RanksMayHoldDifferentKernels(void **state) {
  (void)state;
  if (rank) Request(200 + rank), Request(200);
  OK(KernelsShare(backend, PETSC_COMM_WORLD));
  assert_int_equal(Sum(rank ? Run(200) + Run(200 + rank) : 0), ranks > 1 ? ranks : 0);
}

// The others are already waiting for it.
static void ARankMayLaunchWithoutSharing(void **state) {
  (void)state;
  Request(300);
  const int early = rank == 0 ? Run(300) : 0;
  OK(KernelsShare(backend, PETSC_COMM_WORLD));
  assert_int_equal(Sum(early + Run(300)), PetscMin(ranks, 2));
}

static void EachCommunicatorSharesWithinItself(void **state) {
  (void)state;
  MPI_Comm half;
  assert_int_equal(MPI_Comm_split(PETSC_COMM_WORLD, rank % 2, -rank, &half), MPI_SUCCESS);
  Request(400);
  OK(KernelsShare(backend, half));
  assert_int_equal(Sum(Run(400)), PetscMin(ranks, 2));
  assert_int_equal(MPI_Comm_free(&half), MPI_SUCCESS);
}

static void UnlikeProcessorsDoNotShare(void **state) {
  (void)state;
  if (rank == 0) backend->compiler_description.data[0] ^= 1;
  Request(500);
  OK(KernelsShare(backend, PETSC_COMM_WORLD));
  assert_int_equal(Sum(Run(500)), PetscMin(ranks, 2));
  if (rank == 0) backend->compiler_description.data[0] ^= 1;
}

static void AllRanksHearTheCompilersComplaint(void **state) {
  (void)state;
  Kernel broken = RequestWriting("undeclared", 600);
  Request(601);
  OK(KernelsShare(backend, PETSC_COMM_WORLD));
  ASSERT_REFUSED(KernelAwait(backend, broken), "undeclared600");
  assert_int_equal(Sum(Run(601)), 1);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(CommonKernelsAreSpreadOverTheRanks), TEST(RanksMayHoldDifferentKernels),
                                     TEST(ARankMayLaunchWithoutSharing),       TEST(EachCommunicatorSharesWithinItself),
                                     TEST(UnlikeProcessorsDoNotShare),         TEST(AllRanksHearTheCompilersComplaint)};
  Start(&argc, &argv);
  rank = PetscGlobalRank, ranks = PetscGlobalSize;
  backend->cache_folder[0] = 0;
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
