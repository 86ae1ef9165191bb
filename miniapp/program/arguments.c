#include "miniapp/program/arguments.h"

#include "miniapp/program/options.h"

static bool IsAnyOf(const char word[], const char *const list[]) {
  for (; *list; list++) {
    if (!strcasecmp(word, *list)) return true;
  }
  return false;
}

static bool TakesData(const char word[]) {
  for (const OptionDefinition *option = option_definitions; option->name; option++) {
    if (!strcasecmp(word, option->name)) return option->kind == TAKES_DATA;
  }
  return false;
}

// PETSc knows these extensions in lower case only.
static bool IsYaml(const char path[]) {
  static const char *const extensions[] = {".yaml", ".yml", NULL};
  const char *extension = strrchr(path, '.');
  return extension && IsAnyOf(extension, extensions);
}

static PetscErrorCode Append(Arguments *arguments, const char prefix[], const char word[]) {
  const size_t size = strlen(prefix) + strlen(word) + 1;
  char *copy = malloc(size);

  PetscFunctionBeginUser;
  PetscCheck(copy, PETSC_COMM_SELF, PETSC_ERR_MEM, "No room for the command line");
  arguments->words[arguments->count++] = copy;
  (void)snprintf(copy, size, "%s%s", prefix, word);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ArgumentsCreate(int argc, char *argv[], Arguments *arguments) {
  static const char *const help[] = {"-help", "--help", "-h", NULL}, *const version[] = {"-version", "--version", NULL};
  PetscBool after_key = PETSC_FALSE;

  PetscFunctionBeginUser;
  *arguments = (Arguments){.words = calloc(argc + 1, sizeof(char *))};
  PetscCheck(arguments->words, PETSC_COMM_SELF, PETSC_ERR_MEM, "No room for the command line");
  PetscCall(Append(arguments, "", argv[0]));
  for (int i = 1; i < argc; i++) {
    const bool data = after_key && TakesData(argv[i - 1]);
    PetscBool key = PETSC_FALSE;
    if (!data) PetscCall(PetscOptionsValidKey(argv[i], &key));
    if (!key && !after_key && !arguments->stray) arguments->stray = argv[i];
    after_key = key;

    if (key && IsAnyOf(argv[i], help) && i + 1 < argc && !strcmp(argv[i + 1], "petsc")) {
      PetscCall(Append(arguments, "", "-help"));
      i++;
    } else if (key && IsAnyOf(argv[i], help)) {
      arguments->help = true;
    } else if (key && IsAnyOf(argv[i], version)) {
      arguments->version = true;
    } else if (key && !strcasecmp(argv[i], "-options_file") && i + 1 < argc && IsYaml(argv[i + 1])) {
      PetscCall(Append(arguments, "", "-options_file_yaml"));
    } else {
      PetscCall(Append(arguments, data ? " " : "", argv[i]));  // the blank keeps PETSc from taking -x for an option
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void ArgumentsDestroy(Arguments *arguments) {
  for (int i = 0; i < arguments->count; i++) free(arguments->words[i]);
  free(arguments->words);
}

// Levenshtein's distance. The second word is one of ours, and short.
static int EditDistance(const char a[], const char b[]) {
  int row[64];
  const int length = (int)strlen(b);
  for (int j = 0; j <= length; j++) row[j] = j;
  for (; *a; a++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      const int replaced = diagonal + (*a != b[j - 1]);
      diagonal = row[j];
      row[j] = PetscMin(replaced, PetscMin(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

typedef struct {
  const char *name;
  int distance;
} Match;

static Match Nearer(Match best, const char word[], const char candidate[]) {
  const int distance = EditDistance(word, candidate);
  return distance < best.distance ? (Match){candidate, distance} : best;
}

static Match NearestOwnOption(const char word[]) {
  Match best = {"", INT_MAX};
  for (const OptionDefinition *option = option_definitions; option->name; option++) {
    best = Nearer(best, word, option->name);
  }
  return best;
}

static Match NearestOption(const char word[]) {
  static const char *const others[] = {"-help",        "-version",      "-kernel_cache", "-kernel_cc",
                                       "-kernel_view", "-ksp_type",     "-ksp_rtol",     "-ksp_atol",
                                       "-ksp_max_it",  "-ksp_monitor",  "-ksp_view",     "-pc_type",
                                       "-log_view",    "-options_file", "-options_left", "-ksp_converged_reason"};
  Match best = NearestOwnOption(word);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(others); i++) best = Nearer(best, word, others[i]);
  return best;
}

static bool MayYetBeRead(const char name[], bool set_up) {
  static const char *const read_at_the_end[] = {
      "-citations",   "-get_total_flops", "-malloc_debug", "-malloc_dump", "-malloc_view",         "-mpidump", "-nox",
      "-nox_warning", "-options_left",    "-options_view", "-x_virtual",   "-ksp_test_null_space", NULL};
  // A script may set these for all runs, but only a PETSc with devices reads them.
  const bool for_devices = strstr(name, "-device_") == name || strstr(name, "-log_view_gpu_") == name;
  if (for_devices || IsAnyOf(name, read_at_the_end)) return true;
  return !set_up && strchr(name, '_') && NearestOwnOption(name).distance > 2;
}

PetscErrorCode ArgumentsRefuseUnused(MPI_Comm comm, bool set_up) {
  char unused[128] = "", **names, **values;
  PetscInt count;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsLeftGet(NULL, &count, &names, &values));
  for (PetscInt i = 0; i < count && !unused[0]; i++) {
    PetscCall(PetscSNPrintf(unused, sizeof unused, "-%s", names[i]));
    if (MayYetBeRead(unused, set_up)) unused[0] = 0;
  }
  PetscCall(PetscOptionsLeftRestore(NULL, &count, &names, &values));
  PetscCallMPI(MPI_Bcast(unused, sizeof unused, MPI_CHAR, 0, comm));  // some options are read on rank 0 alone
  PetscCheck(!unused[0], comm, PETSC_ERR_USER_INPUT, "Unknown option %s%s; the nearest is %s, and -help lists the rest",
             unused, set_up ? ", or one that has no effect on this run" : "", NearestOption(unused).name);
  PetscFunctionReturn(PETSC_SUCCESS);
}
