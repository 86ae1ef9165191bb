// A QFunction's parameter list is the declaration of its fields.
#include <ctype.h>

#include "objects/qfunction.h"
#include "runtime/source.h"

typedef struct {
  const char *path, *start, *at;
} Scanner;

static int LineOf(const Scanner *scanner) {
  int line = 1;
  for (const char *at = scanner->start; at < scanner->at; at++) line += *at == '\n';
  return line;
}

#define Expect(condition, scanner, what)                                                                               \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "%s:%d: expected %s", (scanner)->path, LineOf(scanner), \
             what)

static PetscBool IsWordLetter(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}

static void SkipSpace(Scanner *scanner) {
  while (isspace((unsigned char)*scanner->at)) scanner->at++;
}

static PetscBool TakeSign(Scanner *scanner, char sign) {
  SkipSpace(scanner);
  if (*scanner->at != sign) return PETSC_FALSE;
  scanner->at++;
  return PETSC_TRUE;
}

static PetscBool TakeWord(Scanner *scanner, char word[NAME_LENGTH]) {
  int length = 0;
  SkipSpace(scanner);
  while (IsWordLetter(scanner->at[length])) length++;
  if (!length || length >= NAME_LENGTH) return PETSC_FALSE;
  (void)snprintf(word, NAME_LENGTH, "%.*s", length, scanner->at);
  scanner->at += length;
  return PETSC_TRUE;
}

// Moves past the next QFUNCTION.
static PetscBool FindMarker(Scanner *scanner) {
  for (const char *at; (at = strstr(scanner->at, "QFUNCTION"));) {
    scanner->at = at + strlen("QFUNCTION");
    if ((at == scanner->start || !IsWordLetter(at[-1])) && !IsWordLetter(*scanner->at)) return PETSC_TRUE;
  }
  return PETSC_FALSE;
}

static PetscErrorCode ParseParameter(Scanner *scanner, Signature *signature) {
  char word[NAME_LENGTH], type[2 * NAME_LENGTH] = "";
  ParameterSyntax syntax = {0};
  PetscBool constant = PETSC_FALSE, pointer = PETSC_FALSE;

  PetscFunctionBeginUser;
  for (;;) {
    if (TakeSign(scanner, '*')) pointer = PETSC_TRUE;
    if (!TakeWord(scanner, word)) break;
    constant |= !strcmp(word, "const");
    if (!strcmp(word, "const") || !strcmp(word, "restrict")) continue;
    if (type[0]) PetscCall(PetscStrlcat(type, " ", sizeof type));
    PetscCall(PetscStrlcat(type, syntax.name, sizeof type));
    PetscCall(PetscStrncpy(syntax.name, word, NAME_LENGTH));
  }
  if (pointer) {
    Expect(!strcmp(syntax.name, "context") && constant, scanner,
           "an array with its size, such as u[3]; the one pointer is `const Type *context`");
    signature->context_position = signature->count;
    PetscCall(PetscStrncpy(signature->context_type, type, sizeof type));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  Expect(!strcmp(type, "real") || !strcmp(type, "double"), scanner, "a parameter of type real or double");
  for (; syntax.rank < 2 && TakeSign(scanner, '['); syntax.rank++)
    Expect(TakeWord(scanner, syntax.extents[syntax.rank]) && TakeSign(scanner, ']'), scanner,
           "one number or name as the array's size");
  Expect(signature->count < MAX_PARAMETERS, scanner, "at most 31 parameters");
  const int p = signature->count++;
  signature->syntax[p] = syntax;
  signature->parameters[p] = (CurlewParameter){signature->syntax[p].name, syntax.rank && !constant};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseDeclaration(Scanner *scanner, Signature *signature) {
  PetscBool has_output = PETSC_FALSE;

  PetscFunctionBeginUser;
  PetscCheck(FindMarker(scanner), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "%s has no QFunction; declare one as QFUNCTION Name(inputs, outputs)", scanner->path);
  Expect(TakeWord(scanner, signature->function) && TakeSign(scanner, '('), scanner,
         "QFUNCTION Name(parameters), with no return type");
  do PetscCall(ParseParameter(scanner, signature));
  while (TakeSign(scanner, ','));
  Expect(TakeSign(scanner, ')'), scanner, "a comma or the end of the parameters");
  for (int p = 0; p < signature->count; p++) has_output |= signature->parameters[p].output;
  Expect(has_output, scanner, "an output, which is an array that is not const");
  Expect(!FindMarker(scanner), scanner, "only one QFUNCTION in a file; make the others static functions");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseSignature(const char path[], const char text[], Signature *signature) {
  char *code;

  PetscFunctionBeginUser;
  *signature = (Signature){.context_position = -1};
  PetscCall(PetscStrallocpy(text, &code));
  BlankComments(code);
  const PetscErrorCode status = ParseDeclaration(&(Scanner){path, code, code}, signature);
  PetscCall(PetscFree(code));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
