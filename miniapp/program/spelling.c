#include "miniapp/program/spelling.h"

#include "miniapp/program/options.h"

enum { NAME_SIZE = sizeof((Suggestion){.distance = 0}.name), MOST_HEARD = 4096 };

static struct {
  PetscErrorCode (*print)(MPI_Comm, const char[], ...);  // PETSc's own, while listening
  int count;
  char names[MOST_HEARD][NAME_SIZE];
} heard;

static PETSC_ATTRIBUTE_FORMAT(2, 3) PetscErrorCode Hear(PETSC_UNUSED MPI_Comm comm, const char format[], ...) {
  char line[NAME_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  if (heard.count == MOST_HEARD || strncmp(line, "  -", 3) != 0) return PETSC_SUCCESS;
  (void)snprintf(heard.names[heard.count], NAME_SIZE, "%.*s", (int)strcspn(line + 2, " :"), line + 2);
  heard.count += !heard.count || strcmp(heard.names[heard.count], heard.names[heard.count - 1]) != 0;
  return PETSC_SUCCESS;
}

PetscErrorCode SpellingStartListening(void) {
  PetscBool asked;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasHelp(NULL, &asked));
  if (asked) PetscFunctionReturn(PETSC_SUCCESS);
  heard.print = PetscHelpPrintf;
  PetscHelpPrintf = Hear;
  PetscCall(PetscOptionsSetValue(NULL, "-help", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpellingStopListening(void) {
  PetscFunctionBeginUser;
  if (!heard.print) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsClearValue(NULL, "-help"));
  PetscHelpPrintf = heard.print;
  heard.print = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Damerau and Levenshtein's distance, with the last three rows of its table.
static int EditDistance(const char a[], const char b[]) {
  const size_t length = strnlen(b, NAME_SIZE - 1);
  int rows[3][NAME_SIZE] = {{0}};
  size_t i = 0;
  for (size_t j = 0; j <= length; j++) rows[0][j] = (int)j;
  for (; a[i]; i++) {
    const int *above = rows[i % 3], *two_above = rows[(i + 2) % 3];
    int *row = rows[(i + 1) % 3];
    row[0] = (int)i + 1;
    for (size_t j = 0; j < length; j++) {
      row[j + 1] = PetscMin(above[j] + (a[i] != b[j]), PetscMin(above[j + 1], row[j]) + 1);
      if (i && j && a[i] == b[j - 1] && a[i - 1] == b[j]) row[j + 1] = PetscMin(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return rows[i % 3][length];
}

// An abbreviation, such as -o for -output, counts as no more than two letters off, and wins a tie.
static void Consider(const char word[], const char candidate[], Suggestion *best) {
  const bool abbreviates = strstr(candidate, word) == candidate;
  int distance = EditDistance(word, candidate);
  if (abbreviates) distance = PetscMin(distance, 2);
  const bool wins_tie = abbreviates && strstr(best->name, word) != best->name;
  if (distance > best->distance || (distance == best->distance && !wins_tie)) return;
  best->distance = distance;
  (void)snprintf(best->name, NAME_SIZE, "%s", candidate);
}

Suggestion NearestOwnOption(const char word[]) {
  Suggestion best = {.distance = INT_MAX};
  for (const OptionDefinition *option = option_definitions; option->name; option++) Consider(word, option->name, &best);
  return best;
}

Suggestion NearestOption(const char word[]) {
  static const char *const read_at_the_start[] = {"-help",        "-version",  "-kernel_cache", "-kernel_cc",
                                                  "-kernel_view", "-log_view", "-options_file", "-options_left"};
  Suggestion best = NearestOwnOption(word);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(read_at_the_start); i++) Consider(word, read_at_the_start[i], &best);
  for (int i = 0; i < heard.count; i++) Consider(word, heard.names[i], &best);
  return best;
}

Suggestion NearestType(const char word[], PetscFunctionList types) {
  Suggestion best = {.distance = INT_MAX};
  const char **names;
  int count;
  if (PetscFunctionListGet(types, &names, &count)) return best;
  for (int i = 0; i < count; i++) Consider(word, names[i], &best);
  (void)PetscFree(names);
  return best;
}
