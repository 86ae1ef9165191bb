#include "miniapp/program/case_file.h"

#include "miniapp/program/options.h"

// PETSc's database keeps neither where an option came from nor the order, so each file is read again under a monitor.
typedef struct {
  const char *path;
  int entries;
  PetscOptions resolved;             // of this file
  const OptionDefinition *open_map;  // the option whose YAML map the last entry was in
} Reading;

// PETSc joins a YAML list with commas and drops its brackets.
static bool IsBareList(const char text[]) {
  return text[ListItemLength(text, ",=")] == ',';
}

static PetscErrorCode ResolvePath(Reading *reading, const char option[], const char value[]) {
  const char *slash = strrchr(reading->path, '/');
  const int folder = slash && value[0] && value[0] != '/' ? (int)(slash + 1 - reading->path) : 0;
  char path[2 * PATH_MAX];

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(path, sizeof path, "%.*s%s", folder, reading->path, value));
  PetscCall(PetscOptionsSetValue(reading->resolved, option, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `group` is the key within a map, or NULL. The entries of one map make up NAME=EXPR;NAME=EXPR.
static PetscErrorCode ResolveData(Reading *reading, const OptionDefinition *option, const char group[],
                                  const char value[]) {
  const bool list = IsBareList(value), continued = group && reading->open_map == option;
  const char *before = "";
  char *text;

  PetscFunctionBeginUser;
  if (continued) PetscCall(PetscOptionsFindPair(reading->resolved, NULL, option->name, &before, NULL));
  const size_t size = strlen(before) + (group ? strlen(group) : 0) + strlen(value) + sizeof ";=[]";
  PetscCall(PetscMalloc1(size, &text));
  (void)snprintf(text, size, "%s%s%s%s%s%s%s", before, continued ? ";" : "", group ? group : "", group ? "=" : "",
                 list ? "[" : "", value, list ? "]" : "");
  PetscCall(PetscOptionsSetValue(reading->resolved, option->name, text));
  PetscCall(PetscFree(text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MarkUsed(const char name[]) {
  char key[PETSC_MAX_OPTION_NAME + 1];
  PetscBool set;

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(key, sizeof key, "-%s", name));
  PetscCall(PetscOptionsHasName(NULL, NULL, key, &set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The name comes without its dash. A map's entry is named OPTION_KEY.
static PetscErrorCode Observe(const char name[], const char value[], PetscOptionSource source, void *context) {
  Reading *reading = context;
  const OptionDefinition *map = NULL;

  (void)source;
  PetscFunctionBeginUser;
  reading->entries++;
  if (!value) value = "";
  for (const OptionDefinition *option = option_definitions; option->name; option++) {
    const size_t length = strlen(option->name + 1);
    if (strncasecmp(name, option->name + 1, length) != 0) continue;
    if (option->kind == TAKES_PATH && !name[length]) PetscCall(ResolvePath(reading, option->name, value));
    if (option->kind != TAKES_DATA || (name[length] && name[length] != '_')) continue;
    if (name[length]) map = option;
    if (map) PetscCall(MarkUsed(name));
    PetscCall(ResolveData(reading, option, map ? &name[length + 1] : NULL, value));
  }
  reading->open_map = map;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Sets a value, or adds it to that of an earlier case file if it changes only the regions that it names.
static PetscErrorCode Override(PetscOptions resolved, const OptionDefinition *option, const char value[]) {
  const size_t first = strcspn(value, ";");
  const char *before = NULL;
  char *text;

  PetscFunctionBeginUser;
  if (option->amends && NameLength(value, first) < first)
    PetscCall(PetscOptionsFindPair(resolved, NULL, option->name, &before, NULL));
  const size_t size = (before ? strlen(before) : 0) + strlen(value) + sizeof ";";
  PetscCall(PetscMalloc1(size, &text));
  (void)snprintf(text, size, "%s%s%s", before ? before : "", before ? ";" : "", value);
  PetscCall(PetscOptionsSetValue(resolved, option->name, text));
  PetscCall(PetscFree(text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Into the values of earlier files, or with NULL into PETSc's own database.
static PetscErrorCode Adopt(PetscOptions from, PetscOptions into) {
  PetscFunctionBeginUser;
  for (const OptionDefinition *option = option_definitions; option->name; option++) {
    const char *value;
    PetscBool set;
    PetscCall(PetscOptionsFindPair(from, NULL, option->name, &value, &set));
    if (set && into && value) {
      PetscCall(Override(into, option, value));
    } else if (set) {
      PetscCall(PetscOptionsSetValue(into, option->name, value));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reread(MPI_Comm comm, const char path[], bool yaml, PetscOptions resolved) {
  Reading reading = {.path = path};
  PetscOptions scratch;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsCreate(&reading.resolved));
  PetscCall(PetscOptionsCreate(&scratch));
  PetscCall(PetscOptionsPush(scratch));
  PetscCall(PetscOptionsMonitorSet(Observe, &reading, NULL));
  PetscCall(PetscOptionsPop());
  PetscCall((yaml ? PetscOptionsInsertFileYAML : PetscOptionsInsertFile)(comm, scratch, path, PETSC_TRUE));
  PetscCall(PetscOptionsDestroy(&scratch));
  PetscCheck(reading.entries > 0, comm, PETSC_ERR_USER_INPUT,
             "%s sets no option; a case file is UTF-8 text, named *.yaml, with lines such as 'degree: 3'", path);
  PetscCall(Adopt(reading.resolved, resolved));
  PetscCall(PetscOptionsDestroy(&reading.resolved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CaseFilesResolve(MPI_Comm comm, const Arguments *arguments) {
  PetscOptions resolved;

  PetscFunctionBeginUser;
  PetscCall(ArgumentsRefuseRepeats(comm, arguments));
  PetscCall(PetscOptionsCreate(&resolved));
  for (int i = 1; i + 1 < arguments->count; i++) {
    const char *word = arguments->words[i], *value = arguments->words[i + 1];
    const OptionDefinition *option = OptionFind(word);
    const bool yaml = !strcasecmp(word, "-options_file_yaml");
    PetscBool from_file = PETSC_FALSE;
    if (option) PetscCall(PetscOptionsHasName(resolved, NULL, word, &from_file));
    if (yaml || !strcasecmp(word, "-options_file")) {
      PetscCall(Reread(comm, value, yaml, resolved));
    } else if (from_file) {  // the later of the two holds
      PetscCall(option->amends ? Override(resolved, option, value) : PetscOptionsClearValue(resolved, word));
    }
  }
  PetscCall(Adopt(resolved, NULL));
  PetscCall(PetscOptionsDestroy(&resolved));
  PetscFunctionReturn(PETSC_SUCCESS);
}
