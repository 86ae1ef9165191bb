#include "miniapp/program/failure.h"

#include <time.h>

static struct {
  MPI_Comm comm;  // apart from the communicators on which other ranks may be waiting
  const char *blamed;
  char bad_input[2560];
} failure;

static bool IsObjection(PetscErrorCode code) {
  return code != PETSC_ERR_PLIB && code != PETSC_ERR_GPU && code != PETSC_ERR_MPI && code != PETSC_ERR_SYS &&
         code != PETSC_ERR_SIG && code != PETSC_ERR_NOT_CONVERGED;
}

static PetscErrorCode Handle(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                             PetscErrorType type, const char *message, void *context) {
  if (type == PETSC_ERROR_INITIAL) {
    char *text = failure.bad_input;
    const size_t size = sizeof failure.bad_input;
    const char *detail = message ? message : "refused by PETSc";
    text[0] = 0;
    if (code == PETSC_ERR_USER_INPUT) {
      (void)snprintf(text, size, "%s", detail);
    } else if (code == PETSC_ERR_MEM) {
      (void)snprintf(text, size, "Out of memory; use a smaller problem or more nodes (%s)", detail);
    } else if (strstr(detail, "YAML parser")) {
      (void)snprintf(text, size,
                     "The case file is not valid YAML; save it as UTF-8, indent with blanks, and put a value that "
                     "holds ': ' or goes on after a ']' in single quotes");
    } else if (failure.blamed && IsObjection(code)) {
      (void)snprintf(text, size, "In %s: %s", failure.blamed, detail);
    }
  }
  if (failure.bad_input[0]) return code;
  return PetscTraceBackErrorHandler(comm, line, function, file, code, type, message, context);
}

PetscErrorCode FailureInstallHandler(void) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_dup(MPI_COMM_WORLD, &failure.comm));
  // Never popped: PetscInitialize may change the allocator that would have to free it.
  PetscCall(PetscPushErrorHandler(Handle, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FailureBlame(const char subject[]) {
  failure.blamed = subject;
}

// Lower ranks give up sooner, so that of several ranks that wait in vain only the first speaks before it aborts.
static bool AllRanksArrive(int rank, int size) {
  const double deadline = MPI_Wtime() + 3 + 4.0 * rank / size;
  const struct timespec pause = {.tv_nsec = 1000000};
  MPI_Request request;
  int arrived = 0;
  if (MPI_Ibarrier(failure.comm, &request)) return false;
  while (!MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) && !arrived && MPI_Wtime() < deadline) {
    (void)nanosleep(&pause, NULL);
  }
  return arrived;
}

ExitStatus FailureConclude(void) {
  int rank = 0, size = 1;
  if (!failure.bad_input[0] || MPI_Comm_rank(failure.comm, &rank) || MPI_Comm_size(failure.comm, &size)) {
    (void)MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
  }
  const bool together = AllRanksArrive(rank, size);
  if (rank == 0 || !together) (void)fprintf(stderr, "curlew: %s\n", failure.bad_input);
  if (!together) (void)MPI_Abort(MPI_COMM_WORLD, STATUS_BAD_INPUT);
  return STATUS_BAD_INPUT;
}
