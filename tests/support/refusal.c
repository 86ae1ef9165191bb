#include "tests/support/check.h"

// As in PETSc, a call that fails need not free what it had allocated.
#if defined(CURLEW_SANITIZE)
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable()
#define __lsan_enable()
#endif

char refusal[4096];

static PetscErrorCode KeepMessage(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode code, PetscErrorType type,
                                  const char *message, PETSC_UNUSED void *context) {
  if (type == PETSC_ERROR_INITIAL && message) (void)snprintf(refusal, sizeof refusal, "%s", message);
  return code;
}

void CatchErrors(void) {
  refusal[0] = 0;
  OK(PetscPushErrorHandler(KeepMessage, NULL));
  __lsan_disable();
}

PetscErrorCode ReleaseErrors(PetscErrorCode code) {
  __lsan_enable();
  OK(PetscPopErrorHandler());
  return code;
}

void AssertRefusal(PetscErrorCode code, const char words[]) {
  if (!strstr(refusal, words)) fail_msg("'%s' does not say '%s'", refusal, words);
  assert_int_equal(code, PETSC_ERR_USER_INPUT);
}
