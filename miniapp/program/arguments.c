#include "miniapp/program/arguments.h"

#include "miniapp/program/options.h"
#include "miniapp/program/spelling.h"

static bool IsAnyOf(const char word[], const char *const list[]) {
  for (; *list; list++) {
    if (!strcasecmp(word, *list)) return true;
  }
  return false;
}

static bool TakesData(const char word[]) {
  const OptionDefinition *option = OptionFind(word);
  return option && option->kind == TAKES_DATA;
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

// No value looks like one of these options: data have a blank before them, and PETSc takes any other for a key.
PetscErrorCode ArgumentsRefuseRepeats(MPI_Comm comm, const Arguments *arguments) {
  PetscFunctionBeginUser;
  for (int i = 1; i < arguments->count; i++) {
    const OptionDefinition *option = OptionFind(arguments->words[i]);
    if (!option || (option->kind != TAKES_DATA && option->kind != TAKES_LIST)) continue;
    const char *example = strcmp(option->argument, "DATA") ? option->argument : "NAME=EXPR;NAME=EXPR";
    for (int j = 1; j < i; j++) {
      PetscCheck(OptionFind(arguments->words[j]) != option, comm, PETSC_ERR_USER_INPUT,
                 "%s is given twice, and the first would be lost; give it once, as %s '%s'", option->name, option->name,
                 example);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool MayYetBeRead(const char name[], bool set_up) {
  static const char *const read_at_the_end[] = {
      "-citations",   "-get_total_flops", "-malloc_debug", "-malloc_dump", "-malloc_view",         "-mpidump", "-nox",
      "-nox_warning", "-options_left",    "-options_view", "-x_virtual",   "-ksp_test_null_space", NULL};
  // A script may set these for all runs, but only a PETSc with devices reads them.
  const bool for_devices = strstr(name, "-device_") == name || strstr(name, "-log_view_gpu_") == name;
  if (for_devices || IsAnyOf(name, read_at_the_end)) return true;
  return !set_up && strchr(name, '_') && NearestOwnOption(name).distance > 2 && NearestOption(name).distance != 1;
}

static PetscErrorCode Refuse(MPI_Comm comm, const char name[], bool set_up) {
  const Suggestion nearest = NearestOption(name);
  const bool for_launcher = !strcmp(name, "-n") || !strcmp(name, "-np");

  PetscFunctionBeginUser;
  PetscCheck(!for_launcher, comm, PETSC_ERR_USER_INPUT,
             "%s is the launcher's option; write 'mpiexec -n 4 curlew ...', or put it first as in './run -n 4 ...'",
             name);
  PetscCheck(nearest.distance > 0, comm, PETSC_ERR_USER_INPUT, "%s has no effect on this run; leave it out", name);
  SETERRQ(comm, PETSC_ERR_USER_INPUT, "Unknown option %s%s; the nearest is %s, and -help lists the rest", name,
          set_up && nearest.distance > 1 ? ", or one that has no effect on this run" : "", nearest.name);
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
  if (unused[0]) PetscCall(Refuse(comm, unused, set_up));
  if (set_up) PetscCall(SpellingStopListening());
  PetscFunctionReturn(PETSC_SUCCESS);
}
