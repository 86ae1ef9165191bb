#include "miniapp/program/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "miniapp/program/failure.h"

static bool IsOpenAs(const struct stat *file, int descriptor) {
  struct stat opened;
  return !fstat(descriptor, &opened) && opened.st_dev == file->st_dev && opened.st_ino == file->st_ino;
}

// This and the other functions that give an int give 0 or an errno.
static int Put(const char path[], const char open_as[], const char text[], bool durable) {
  FILE *file = fopen(path, open_as);
  if (!file) return errno;
  const int error = fprintf(file, "%s\n", text) < 0 || fflush(file) || (durable && fsync(fileno(file))) ? errno : 0;
  return fclose(file) && !error ? errno : error;
}

int DraftStart(const char path[], Draft *draft) {
  struct stat status;
  draft->path[0] = 0;
  if (!stat(path, &status)) {
    if (!S_ISREG(status.st_mode)) return S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    if (access(path, W_OK)) return errno;
  }
  // A link keeps pointing at the file.
  if (!realpath(path, draft->target) && snprintf(draft->target, PATH_MAX, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
  (void)snprintf(draft->path, sizeof draft->path, "%s.%ld.part", draft->target, (long)getpid());
  return 0;
}

int DraftPut(const Draft *draft, const char text[]) {
  return Put(draft->path, "w", text, true);
}

int DraftFinish(const Draft *draft, int error) {
  if (!error && rename(draft->path, draft->target)) error = errno;
  if (error) (void)unlink(draft->path);
  return error;
}

int DraftTry(const char path[]) {
  Draft draft;
  int error = DraftStart(path, &draft);
  if (!error) error = Put(draft.path, "w", "", false);
  (void)unlink(draft.path);
  return error;
}

// A device or a pipe must not be replaced, nor a log that /dev/stdout leads to.
static bool IsStream(const char path[]) {
  struct stat status;
  if (stat(path, &status) || S_ISDIR(status.st_mode)) return false;
  return !S_ISREG(status.st_mode) || IsOpenAs(&status, STDOUT_FILENO) || IsOpenAs(&status, STDERR_FILENO);
}

// With no text, only tries whether it could.
static int Store(const char path[], const char text[]) {
  Draft draft;
  if (IsStream(path)) return access(path, W_OK) ? errno : text ? Put(path, "a", text, false) : 0;
  if (!text) return DraftTry(path);
  const int error = DraftStart(path, &draft);
  return error ? error : DraftFinish(&draft, DraftPut(&draft, text));
}

PetscErrorCode FileRead(MPI_Comm comm, const char path[], char **text, size_t *length) {
  struct stat status;
  int rank, size = 0, error = 0;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0 && !stat(path, &status)) size = (int)PetscMin(status.st_size, INT_MAX);
  PetscCallMPI(MPI_Bcast(&size, 1, MPI_INT, 0, comm));
  *length = size;
  *text = calloc(*length + 1, 1);
  PetscCheck(*text, PETSC_COMM_SELF, PETSC_ERR_MEM, "No room for %s", path);
  if (rank == 0) {
    FILE *file = fopen(path, "r");
    if (!file || fread(*text, 1, *length, file) < *length) error = errno ? errno : EIO;
    if (file) (void)fclose(file);
  }
  PetscCallMPI(MPI_Bcast(&error, 1, MPI_INT, 0, comm));
  if (error) PetscCall(FailureRefuse("Cannot read %s: %s; correct the path", path, strerror(error)));
  PetscCallMPI(MPI_Bcast(*text, size, MPI_CHAR, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileAgree(MPI_Comm comm, const char path[], int error) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, comm));
  PetscCheck(!error, comm, PETSC_ERR_USER_INPUT, "Cannot write %s: %s; choose another path", path, strerror(error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileWrite(MPI_Comm comm, const char path[], const char text[]) {
  int rank;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(FileAgree(comm, path, rank == 0 ? Store(path, text) : 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileCheckWritable(MPI_Comm comm, const char path[]) {
  PetscFunctionBeginUser;
  PetscCall(FileWrite(comm, path, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
