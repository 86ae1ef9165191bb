#include "miniapp/program/failure.h"

#include <petscksp.h>
#include <signal.h>
#include <time.h>

#include "miniapp/program/spelling.h"

static struct {
  MPI_Comm comm;  // apart from the communicators on which other ranks may be waiting
  const char *blamed;
  char bad_input[2560];
} failure;

#define Explain(...) (void)snprintf(failure.bad_input, sizeof failure.bad_input, __VA_ARGS__)

#if defined(CURLEW_SANITIZE)
// A refused run leaves its memory to the system.
int __lsan_is_turned_off(void) {
  return failure.bad_input[0] != 0;
}
#endif

static bool IsObjection(PetscErrorCode code) {
  return code != PETSC_ERR_PLIB && code != PETSC_ERR_GPU && code != PETSC_ERR_MPI && code != PETSC_ERR_SYS &&
         code != PETSC_ERR_SIG && code != PETSC_ERR_NOT_CONVERGED;
}

// In the words of CUDA's runtime, which Thrust passes on, and of its libraries.
static bool IsGpuFull(PetscErrorCode code, const char message[]) {
  return (code == PETSC_ERR_GPU || code == PETSC_ERR_GPU_RESOURCE || code == PETSC_ERR_LIB) &&
         (strstr(message, "out of memory") || strstr(message, "ALLOC_FAILED"));
}

// PETSc's message ends with the name.
static void ExplainUnknownType(const char function[], const char message[]) {
  const bool pc = !strcmp(function, "PCSetType");
  const char *blank = strrchr(message, ' ');
  if (blank && (pc || !strcmp(function, "KSPSetType"))) {
    Explain("Unknown %s '%s'; the nearest is %s, and '-help petsc' lists the rest", pc ? "-pc_type" : "-ksp_type",
            blank + 1, NearestType(blank + 1, pc ? PCList : KSPList).name);
  } else {
    Explain("%s; '-help petsc' lists the choices", message);
  }
}

// Leaves no text if the input is not to blame.
static void ExplainBadInput(PetscErrorCode code, const char function[], const char message[]) {
  const bool in_a_value = strstr(function, "PetscOptions") == function;
  failure.bad_input[0] = 0;
  if (code == PETSC_ERR_USER_INPUT) {
    Explain("%s", message);
  } else if (IsGpuFull(code, message)) {
    Explain("Out of memory on the GPU; use a smaller problem or more GPUs (%s)", message);
  } else if (code == PETSC_ERR_MEM) {
    Explain("Out of memory; use a smaller problem or more nodes (%s)", message);
  } else if (code == PETSC_ERR_FILE_WRITE) {
    Explain("Cannot write the output; send it elsewhere (%s)", message);
  } else if (code == PETSC_ERR_ARG_UNKNOWN_TYPE) {
    ExplainUnknownType(function, message);
  } else if (strstr(message, "YAML parser")) {
    Explain(
        "The case file is not valid YAML; save it as UTF-8, indent with blanks, and put a value that holds ': ' or "
        "goes on after a ']' in single quotes");
  } else if (strstr(message, "YAML node")) {
    Explain(
        "A case file holds lines such as 'degree: 3', and no list within a list; write several points as "
        "['0,0,0', '1,0,0']");
  } else if ((failure.blamed || in_a_value) && IsObjection(code)) {
    const size_t length = strlen(message);
    Explain("In %s: %.*s; correct that option or leave it out", failure.blamed ? failure.blamed : "an option's value",
            (int)length - (length && strchr(". ", message[length - 1])), message);
  }
}

static PetscErrorCode Handle(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                             PetscErrorType type, const char *message, void *context) {
  if (type == PETSC_ERROR_INITIAL) ExplainBadInput(code, function ? function : "", message ? message : "refused");
  if (failure.bad_input[0]) return code;
  return PetscTraceBackErrorHandler(comm, line, function, file, code, type, message, context);
}

PetscErrorCode FailureStartPetsc(int *argc, char ***argv) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_dup(MPI_COMM_WORLD, &failure.comm));
  // Never popped: PetscInitialize may change the allocator that would have to free it.
  PetscCall(PetscPushErrorHandler(Handle, NULL));
  FailureBlame("PETSc's options");
  PetscCall(PetscInitialize(argc, argv, NULL, NULL));
  FailureBlame(NULL);
  // PETSc would report these as crashes.
  PetscCheck(signal(SIGPIPE, SIG_DFL) != SIG_ERR && signal(SIGTERM, SIG_DFL) != SIG_ERR, PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot restore the signals' actions");
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FailureBlame(const char subject[]) {
  failure.blamed = subject;
}

PetscErrorCode FailureShareReason(MPI_Comm comm, const char own[], int size, char reason[]) {
  int rank, ranks;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  int first = own ? rank : ranks;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm));
  PetscCall(PetscStrncpy(reason, own ? own : "", size));
  if (own && rank > 0) PetscCall(PetscSNPrintf(reason, size, "%s (on rank %d)", own, rank));
  if (first < ranks) PetscCallMPI(MPI_Bcast(reason, size, MPI_CHAR, first, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FailureShare(MPI_Comm comm, PetscErrorCode error) {
  char reason[sizeof failure.bad_input];

  PetscFunctionBeginUser;
  if (!failure.bad_input[0]) PetscCall(error);
  PetscCall(FailureShareReason(comm, error ? failure.bad_input : NULL, sizeof reason, reason));
  PetscCheck(!reason[0], comm, PETSC_ERR_USER_INPUT, "%s", reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Lower ranks give up sooner, so that of several ranks that wait in vain only the first speaks before it aborts.
static bool AllRanksArrive(int rank, int size) {
  const double deadline = MPI_Wtime() + 1 + 3.0 * rank / size;
  const struct timespec pause = {.tv_nsec = 1000000};
  MPI_Request request;
  int arrived = 0;
  if (MPI_Ibarrier(failure.comm, &request)) return false;
  while (!MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) && !arrived && MPI_Wtime() < deadline) {
    (void)nanosleep(&pause, NULL);
  }
  return arrived;
}

static void Speak(void) {
  const struct timespec forwarding = {.tv_nsec = 10000000};  // an abort drops what the launcher has not yet passed on
  (void)fprintf(stderr, "curlew: %s\n", failure.bad_input);
  (void)nanosleep(&forwarding, NULL);
}

ExitStatus FailureConclude(void) {
  int rank = 0, size = 1;
  if (!failure.bad_input[0] || MPI_Comm_rank(failure.comm, &rank) || MPI_Comm_size(failure.comm, &size)) {
    (void)MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
  }
  if (rank == 0) Speak();
  if (AllRanksArrive(rank, size)) return STATUS_BAD_INPUT;
  if (rank > 0) Speak();
  (void)!freopen("/dev/null", "w", stderr);  // MPI would add a message of its own
  (void)MPI_Abort(MPI_COMM_WORLD, STATUS_BAD_INPUT);
  return STATUS_BAD_INPUT;
}
