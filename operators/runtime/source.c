#include "runtime/source.h"

extern const char *const curlew_kernel_files[];

// The files being expanded, innermost first.
typedef struct OpenFile {
  const char *path, *text;
  PetscBool embedded;
  const struct OpenFile *outer;
} OpenFile;

static PetscErrorCode Expand(Text *source, const OpenFile *file);

// The end of the string or character literal that starts here.
static char *SkipLiteral(char *at) {
  const char quote = *at++;
  while (*at && *at != quote && *at != '\n') at += at[0] == '\\' && at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

void BlankComments(char *code) {
  for (char *at = code; *at;) {
    char *end = at;
    if (at[0] == '/' && at[1] == '/') end = at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
      end = strstr(at + 2, "*/");
      end = end ? end + 2 : at + strlen(at);
    }
    if (end == at) at = *at == '"' || *at == '\'' ? SkipLiteral(at) : at + 1;
    for (; at < end; at++)
      if (*at != '\n') *at = ' ';
  }
}

static const char *FindEmbedded(const char name[]) {
  for (const char *const *entry = curlew_kernel_files; *entry; entry += 2)
    if (!strcmp(entry[0], name)) return entry[1];
  return NULL;
}

static PetscErrorCode MarkLine(Text *source, int line, const char path[]) {
  PetscFunctionBeginUser;
  PetscCall(TextPrint(source, "#line %d \"", line));
  for (const char *at = path; *at; at++) {
    if (*at == '"' || *at == '\\') PetscCall(TextAppend(source, "\\", 1));
    PetscCall(TextAppend(source, *at == '\n' ? " " : at, 1));
  }
  PetscCall(TextAppend(source, "\"\n", 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HoldsFile(const Text *source, const char name[]) {
  char mark[128];
  const int length = snprintf(mark, sizeof mark, "#line 1 \"%.100s\"", name);
  return source->size && memmem(source->data, source->size, mark, length);
}

static PetscErrorCode Include(Text *source, const OpenFile *from, const char name[]) {
  Text path = {0}, text = {0};
  const char *slash = strrchr(from->path, '/');
  PetscBool cyclic = PETSC_FALSE;

  PetscFunctionBeginUser;
  if (from->embedded && HoldsFile(source, name)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TextPrint(&path, "%.*s%s", slash && name[0] != '/' ? (int)(slash + 1 - from->path) : 0, from->path, name));
  if (!from->embedded) PetscCall(TextReadFile(&text, path.data));
  const OpenFile file = {path.data, from->embedded ? FindEmbedded(name) : text.data, from->embedded, from};
  if (!file.text) {
    // Left to the compiler, since the line may be one that an #if skips.
    PetscCall(TextPrint(source, "#error cannot read the included file \"%s\"\n", name));
  } else {
    for (const OpenFile *open = from; open; open = open->outer) cyclic |= !strcmp(open->text, file.text);
    if (!cyclic) PetscCall(Expand(source, &file));
  }
  PetscCall(TextDestroy(&path));
  PetscCall(TextDestroy(&text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Kernels have these already, and NVRTC could not find them.
static PetscBool IsProvided(const char header[]) {
  static const char *const provided[] = {"math.h", "stdbool.h", "stddef.h", "stdint.h"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(provided); i++)
    if (!strcmp(header, provided[i])) return PETSC_TRUE;
  return PETSC_FALSE;
}

static PetscErrorCode Expand(Text *source, const OpenFile *file) {
  const char *text = file->text + (strncmp(file->text, "\xEF\xBB\xBF", 3) ? 0 : 3);
  char *code, name[1024];
  int guards = 0, number = 1;

  PetscFunctionBeginUser;
  PetscCall(PetscStrallocpy(text, &code));
  BlankComments(code);
  PetscCall(MarkLine(source, 1, file->path));
  for (char *line = code, *next; line; line = next, number++) {
    next = strchr(line, '\n');
    if (next) *next++ = '\0';
    const bool directive = line[strspn(line, " \t\f\v")] == '#';  // sscanf is too slow for every line
    if (directive && sscanf(line, " # include \"%1023[^\"]", name) == 1) {
      PetscCall(Include(source, file, name));
    } else if (directive && sscanf(line, " # pragma %1023s", name) == 1 && !strcmp(name, "once")) {
      const unsigned long long hash = HashBytes(text, strlen(text));
      PetscCall(TextPrint(source, "#ifndef ONCE_%llx\n#define ONCE_%llx\n", hash, hash));
      guards++;
    } else if (file->embedded || sscanf(line, " # include <%1023[^>]", name) != 1 || !IsProvided(name)) {
      PetscCall(TextAppend(source, line, strlen(line)));
      PetscCall(TextAppend(source, "\n", 1));
      continue;
    }
    PetscCall(MarkLine(source, number + 1, file->path));
  }
  while (guards--) PetscCall(TextPrint(source, "#endif\n"));
  PetscCall(PetscFree(code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceAppendKernelFile(Text *source, const char name[]) {
  PetscFunctionBeginUser;
  PetscCall(Include(source, &(OpenFile){"", "", PETSC_TRUE, NULL}, name));
  PetscCall(MarkLine(source, 1, "generated"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceAppendUserText(Text *source, const char path[], const char text[]) {
  PetscFunctionBeginUser;
  PetscCall(Expand(source, &(OpenFile){path, text, PETSC_FALSE, NULL}));
  PetscFunctionReturn(PETSC_SUCCESS);
}
