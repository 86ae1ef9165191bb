#include "runtime/quota.h"

#include <petscsys.h>

// The file's first or second number; 0 if it is missing or holds a word, as for "max".
static double ReadNumber(const char root[], const char group[], const char name[], int place) {
  char path[2 * PETSC_MAX_PATH_LEN], text[64] = "", *next = text;

  (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", root, group, name);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  const bool read = fgets(text, sizeof text, file);
  if (place) (void)strtod(text, &next);
  return !fclose(file) && read ? strtod(next, NULL) : 0;
}

static double ReadLimit(const char group[], bool unified, bool cores) {
  if (!cores)
    return unified ? ReadNumber("", group, "memory.max", 0) : ReadNumber("/memory", group, "memory.limit_in_bytes", 0);
  if (unified) return ReadNumber("", group, "cpu.max", 0) / fmax(ReadNumber("", group, "cpu.max", 1), 1);
  return ReadNumber("/cpu", group, "cpu.cfs_quota_us", 0) / fmax(ReadNumber("/cpu", group, "cpu.cfs_period_us", 0), 1);
}

// Of the process's group and those above it. A line reads "0::/GROUP" in version 2, and "N:memory:/GROUP" in version 1.
static double FindTightest(bool cores) {
  FILE *file = fopen("/proc/self/cgroup", "r");
  char line[PETSC_MAX_PATH_LEN];
  double tightest = INFINITY;

  while (file && fgets(line, sizeof line, file)) {
    const bool unified = !strncmp(line, "0::", 3);
    char *group = strchr(line, '/');

    if (!group || !(unified || (cores ? strstr(line, "cpu,") || strstr(line, "cpu:") : !!strstr(line, ":memory:"))))
      continue;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
      *end = 0;
      const double limit = ReadLimit(group, unified, cores);
      if (limit > 0) tightest = fmin(tightest, limit);
    }
  }
  if (file) (void)fclose(file);
  return tightest;
}

double QuotaOfCores(void) {
  return FindTightest(true);
}

double QuotaOfBytes(void) {
  return FindTightest(false);
}
