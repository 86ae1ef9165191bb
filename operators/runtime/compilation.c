#include "runtime/compilation.h"

#include <stdarg.h>

PetscErrorCode CompilationFail(Compilation *compilation, PetscErrorCode error, const char format[], ...) {
  va_list arguments;

  va_start(arguments, format);
  (void)vsnprintf(compilation->complaint, sizeof compilation->complaint, format, arguments);
  va_end(arguments);
  return error;
}

// With the line of the first error, and the compiler's excerpt under it.
PetscErrorCode CompilationBlameSource(Compilation *compilation, const char log[]) {
  const char *start = strstr(log, "error");
  if (!start) start = log;
  while (start > log && start[-1] != '\n') start--;
  const char *end = strchr(start, '\n');
  while (end && end[1] == ' ') end = strchr(end + 1, '\n');
  return CompilationFail(compilation, PETSC_ERR_USER_INPUT,
                         "A kernel does not compile; correct what the compiler reports:\n%.*s",
                         end ? (int)(end - start) : (int)strlen(start), start);
}

PetscErrorCode CompilationCheck(const Compilation *compilation) {
  PetscFunctionBeginUser;
  PetscCheck(!compilation->error, PETSC_COMM_SELF, compilation->error, "%s",
             compilation->complaint[0] ? compilation->complaint : "No room to compile a kernel");
  PetscFunctionReturn(PETSC_SUCCESS);
}
