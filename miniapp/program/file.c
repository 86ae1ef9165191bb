#include "miniapp/program/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool IsOpenAs(const struct stat *file, int descriptor) {
  struct stat opened;
  return !fstat(descriptor, &opened) && opened.st_dev == file->st_dev && opened.st_ino == file->st_ino;
}

// These three give 0 or an errno.
static int Put(const char path[], const char mode[], const char text[], bool durable) {
  FILE *file = fopen(path, mode);
  if (!file) return errno;
  const int error = fprintf(file, "%s\n", text) < 0 || fflush(file) || (durable && fsync(fileno(file))) ? errno : 0;
  return fclose(file) && !error ? errno : error;
}

static int Replace(const char path[], const char text[]) {
  char resolved[PATH_MAX], draft[PATH_MAX + 32];
  const char *target = realpath(path, resolved) ? resolved : path;  // a link keeps pointing at the file
  if (snprintf(draft, sizeof draft, "%s.%ld.part", target, (long)getpid()) >= (int)sizeof draft) return ENAMETOOLONG;
  int error = Put(draft, "w", text ? text : "", text != NULL);
  if (!error && text && rename(draft, target)) error = errno;
  if (error || !text) (void)unlink(draft);
  return error;
}

// With no text, only tries whether it could.
static int Store(const char path[], const char text[]) {
  struct stat status;
  if (stat(path, &status)) return Replace(path, text);
  if (S_ISDIR(status.st_mode)) return EISDIR;
  if (access(path, W_OK)) return errno;
  // A device or a pipe must not be replaced, nor a log that /dev/stdout leads to.
  if (S_ISREG(status.st_mode) && !IsOpenAs(&status, STDOUT_FILENO) && !IsOpenAs(&status, STDERR_FILENO))
    return Replace(path, text);
  return text ? Put(path, "a", text, false) : 0;
}

PetscErrorCode FileWrite(MPI_Comm comm, const char path[], const char text[]) {
  int rank, error = 0;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0) error = Store(path, text);
  PetscCallMPI(MPI_Bcast(&error, 1, MPI_INT, 0, comm));
  PetscCheck(!error, comm, PETSC_ERR_USER_INPUT, "Cannot write %s: %s; choose another path", path, strerror(error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileCheckWritable(MPI_Comm comm, const char path[]) {
  PetscFunctionBeginUser;
  PetscCall(FileWrite(comm, path, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
