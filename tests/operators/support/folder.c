#define _XOPEN_SOURCE 700
#include "folder.h"

#include <ftw.h>
#include <unistd.h>

#include "harness.h"

static char folder[PETSC_MAX_PATH_LEN], previous[PETSC_MAX_PATH_LEN];

int EnterFolder(void **state) {
  (void)state;
  const char *base = getenv("TMPDIR");
  // The space checks that paths reach the compiler whole.
  snprintf(folder, sizeof folder, "%s/curlew test XXXXXX", base ? base : "/tmp");
  return getcwd(previous, sizeof previous) && mkdtemp(folder) ? chdir(folder) : -1;
}

static int Remove(const char path[], const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

int LeaveFolder(void **state) {
  (void)state;
  return chdir(previous) || nftw(folder, Remove, 8, FTW_DEPTH | FTW_PHYS);
}

void WriteFile(const char name[], const char text[]) {
  FILE *file = fopen(name, "w");
  assert_non_null(file);
  assert_true(fputs(text, file) >= 0);
  assert_int_equal(fclose(file), 0);
}
