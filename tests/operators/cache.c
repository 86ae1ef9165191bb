// The disk cache of kernels. Each use of it is a new process: this program again, with -worker as its first argument.
// The tests themselves start no MPI, so do not launch them with mpiexec.
#define _XOPEN_SOURCE 700
#include <curlew/qfunction.h>
#include <ftw.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folder.h"
#include "support/harness.h"

typedef struct {
  int result, compiled, loaded;
} Outcome;

// Prints the outcome of applying physics.h to the number 1.
static int Work(int argc, char **argv) {
  CurlewQFunction qfunction;
  PetscInt shift = 0;

  Start(&argc, &argv);
  const double *input = UploadReals(backend, &(double){1}, 1);
  double *output = Garbage(backend, 1);
  OK(PetscOptionsGetInt(NULL, NULL, "-shift", &shift, NULL));
  OK(CurlewQFunctionCreate(backend, "physics.h", &qfunction));
  OK(CurlewQFunctionDefine(qfunction, "SHIFT", (int)shift));
  OK(CurlewQFunctionApply(qfunction, 1, &input, &output));
  const CurlewBackendInfo *info = CurlewBackendGetInfo(backend);
  printf("outcome %g %d %d\n", *Download(backend, output, 1), info->kernels_compiled, info->kernels_loaded);
  OK(CurlewQFunctionDestroy(&qfunction));
  FreeScratch();
  return Finish(0);
}

static FILE *Launch(const char options[]) {
  char command[256];
  snprintf(command, sizeof command, "\"$WORKER\" -worker -backend \"$BACKEND\" %s", options);
  FILE *worker = popen(command, "r");
  assert_non_null(worker);
  return worker;
}

static Outcome Await(FILE *worker) {
  Outcome outcome = {-1, -1, -1};
  char line[512];
  while (fgets(line, sizeof line, worker))
    sscanf(line, "outcome %d %d %d", &outcome.result, &outcome.compiled, &outcome.loaded);
  assert_int_equal(pclose(worker), 0);
  assert_true(outcome.loaded > 0);
  return outcome;
}

static void AssertRun(const char options[], int result, bool compiles) {
  const Outcome outcome = Await(Launch(options));
  assert_int_equal(outcome.result, result);
  assert_int_equal(outcome.compiled > 0, compiles);
}

static int WritePhysics(void **state) {
  if (EnterFolder(state)) return -1;
  WriteFile("factor.h", "#define FACTOR 3\n");
  WriteFile("law.h", "#include \"factor.h\"\n");
  WriteFile("physics.h", "#include \"law.h\"\nQFUNCTION Law(real x, real y[1]) { y[0] = FACTOR * x + SHIFT; }\n");
  return 0;
}

static void OnlyAChangeCompilesAgain(void **state) {
  (void)state;
  AssertRun("-kernel_cache new/cache", 3, true);
  AssertRun("-kernel_cache new/cache", 3, false);
  AssertRun("-kernel_cache new/cache -shift 10", 13, true);
  // The size stays, and so may the time of the last change.
  WriteFile("factor.h", "#define FACTOR 4\n");
  AssertRun("-kernel_cache new/cache", 4, true);
  WriteFile("factor.h", "#define FACTOR 3\n");
  AssertRun("-kernel_cache new/cache", 3, false);
}

typedef enum { FLIP_A_BYTE, HALVE, EMPTY } Damage;
static Damage damage;

static int DamageFile(const char path[], const struct stat *status, int type, struct FTW *walk) {
  (void)walk;
  if (type != FTW_F || !status->st_size) return 0;
  if (damage != FLIP_A_BYTE) return truncate(path, damage == HALVE ? status->st_size / 2 : 0);
  FILE *file = fopen(path, "r+");
  if (!file) return -1;
  const int byte = fseek(file, status->st_size / 2, SEEK_SET) ? EOF : fgetc(file);
  const bool failed = byte == EOF || fseek(file, -1, SEEK_CUR) || fputc(byte ^ 1, file) == EOF;
  return fclose(file) || failed;
}

static void DamagedEntriesAreRebuilt(void **state) {
  (void)state;
  AssertRun("-kernel_cache cache", 3, true);
  for (damage = FLIP_A_BYTE; damage <= EMPTY; damage++) {
    assert_int_equal(nftw("cache", DamageFile, 8, FTW_PHYS), 0);
    AssertRun("-kernel_cache cache", 3, true);
  }
  AssertRun("-kernel_cache cache", 3, false);
}

static void AReadOnlyCacheIsStillRead(void **state) {
  (void)state;
  AssertRun("-kernel_cache cache", 3, true);
  assert_int_equal(system("chmod -R a-w cache"), 0);
  AssertRun("-kernel_cache cache", 3, false);
  AssertRun("-kernel_cache cache -shift 1", 4, true);
  assert_int_equal(system("chmod -R u+w cache"), 0);
}

static void AnUnusableCacheStillRuns(void **state) {
  (void)state;
  AssertRun("-kernel_cache physics.h/cache", 3, true);
}

static void ProcessesThatStartTogetherCompileOnce(void **state) {
  (void)state;
  FILE *workers[4];
  int compiled = 0, loaded = 0;
  for (int i = 0; i < COUNT(workers); i++) workers[i] = Launch("-kernel_cache cache");
  for (int i = 0; i < COUNT(workers); i++) {
    const Outcome outcome = Await(workers[i]);
    assert_int_equal(outcome.result, 3);
    compiled += outcome.compiled;
    loaded = outcome.loaded;
  }
  assert_int_equal(compiled, loaded);
}

#define CACHE_TEST(function) cmocka_unit_test_setup_teardown(function, WritePhysics, LeaveFolder)

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      CACHE_TEST(OnlyAChangeCompilesAgain),
      CACHE_TEST(DamagedEntriesAreRebuilt),
      CACHE_TEST(AReadOnlyCacheIsStillRead),
      CACHE_TEST(AnUnusableCacheStillRuns),
      CACHE_TEST(ProcessesThatStartTogetherCompileOnce),
  };
  if (argc > 1 && strcmp(argv[1], "-worker") == 0) return Work(argc, argv);

  char program[PATH_MAX];
  const char *type = argc > 2 && strcmp(argv[1], "-backend") == 0 ? argv[2] : "cpu";
  if (!realpath("/proc/self/exe", program) || setenv("WORKER", program, 1) || setenv("BACKEND", type, 1)) return 1;
  if (strcmp(type, "cuda") == 0 && CurlewWhyNoCuda()) {
    printf("Skipped: %s\n", CurlewWhyNoCuda());
    return SKIPPED;
  }
  // Root's workers give up their right to write anywhere, so that read-only means it.
  if (geteuid() == 0) (void)prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
  return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
