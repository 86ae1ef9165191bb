// Compiled kernels, kept in memory and in a folder that any number of ranks and jobs may share.
//
// An entry is its key (the compiler's description and the whole source), the binary, and a hash of both. It is named
// by a hash of the key, and appears by renaming, so readers take no lock. The folder only saves time: whatever goes
// wrong with it, the kernel is compiled again.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/runtime.h"

static PetscErrorCode ReadEntry(const char path[], const Text *key, Text *binary) {
  Text entry = {0};
  uint64_t hash;

  PetscFunctionBeginUser;
  PetscCall(TextReadFile(&entry, path));
  if (entry.size > key->size + sizeof hash && !memcmp(entry.data, key->data, key->size)) {
    const size_t hashed = entry.size - sizeof hash;
    PetscCall(PetscMemcpy(&hash, entry.data + hashed, sizeof hash));
    if (hash == HashBytes(entry.data, hashed))
      PetscCall(TextAppend(binary, entry.data + key->size, hashed - key->size));
  }
  PetscCall(TextDestroy(&entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteEntry(const char path[], const Text *key, const Text *binary) {
  Text entry = {0}, draft = {0};

  PetscFunctionBeginUser;
  PetscCall(TextAppend(&entry, key->data, key->size));
  PetscCall(TextAppend(&entry, binary->data, binary->size));
  const uint64_t hash = HashBytes(entry.data, entry.size);
  PetscCall(TextAppend(&entry, &hash, sizeof hash));
  PetscCall(TextPrint(&draft, "%s.XXXXXX", path));
  const int file = mkstemp(draft.data);
  if (file >= 0 &&
      !(TextWriteAndClose(&entry, fdopen(file, "wb")) && !chmod(draft.data, 0644) && !rename(draft.data, path)))
    unlink(draft.data);
  PetscCall(TextDestroy(&entry));
  PetscCall(TextDestroy(&draft));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Makes the entry's folders and waits for whoever is compiling it. Closing the file, or dying, lets the next one in.
static PetscErrorCode LockEntry(const char path[], int *lock) {
  Text name = {0};

  PetscFunctionBeginUser;
  PetscCall(TextPrint(&name, "%s.lock", path));
  for (char *slash = strchr(name.data + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(name.data, 0777);
    *slash = '/';
  }
  *lock = open(name.data, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (*lock >= 0) flock(*lock, LOCK_EX);
  PetscCall(TextDestroy(&name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompileOnce(CurlewBackend backend, const char path[], const Text *key, const char source[],
                                  Text *binary, Text *log) {
  PetscFunctionBeginUser;
  if (path) PetscCall(ReadEntry(path, key, binary));
  if (binary->size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(backend->driver->compile(backend, source, binary, log));
  backend->info.kernels_compiled++;
  if (path && binary->size) PetscCall(WriteEntry(path, key, binary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindBinary(CurlewBackend backend, const char source[], Text *binary, Text *log) {
  Text key = {0}, path = {0};
  int lock = -1;

  PetscFunctionBeginUser;
  PetscCall(TextPrint(&key, "%s\n%zu\n%s", backend->compiler_description.data, strlen(source), source));
  if (backend->cache_folder[0]) {
    PetscCall(TextPrint(&path, "%s/%016llx", backend->cache_folder, (unsigned long long)HashBytes(key.data, key.size)));
    PetscCall(ReadEntry(path.data, &key, binary));
    if (!binary->size) PetscCall(LockEntry(path.data, &lock));
  }
  const PetscErrorCode status =
      binary->size ? PETSC_SUCCESS : CompileOnce(backend, path.data, &key, source, binary, log);
  if (lock >= 0) close(lock);
  PetscCall(TextDestroy(&key));
  PetscCall(TextDestroy(&path));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The line of the first error, and the compiler's excerpt under it.
static void FirstError(const char log[], char message[], size_t size) {
  const char *start = strstr(log, "error");
  if (!start) start = log;
  while (start > log && start[-1] != '\n') start--;
  const char *end = strchr(start, '\n');
  while (end && end[1] == ' ') end = strchr(end + 1, '\n');
  (void)snprintf(message, size, "%.*s", end ? (int)(end - start) : (int)strlen(start), start);
}

PetscErrorCode CheckCompiled(const Text *binary, Text *log) {
  char message[1024];

  PetscFunctionBeginUser;
  FirstError(log->size ? log->data : "", message, sizeof message);
  PetscCall(TextDestroy(log));
  PetscCheck(binary->size, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "A kernel does not compile; correct what the compiler reports:\n%s", message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelGet(CurlewBackend backend, const char source[], Kernel *kernel) {
  Text binary = {0}, log = {0};

  PetscFunctionBeginUser;
  for (*kernel = backend->kernels; *kernel; *kernel = (*kernel)->next)
    if (!strcmp((*kernel)->source.data, source)) PetscFunctionReturn(PETSC_SUCCESS);
  if (backend->view_kernels && PetscGlobalRank == 0) PetscCall(PetscPrintf(PETSC_COMM_SELF, "%s\n", source));
  const double start = MPI_Wtime();
  PetscCall(FindBinary(backend, source, &binary, &log));
  PetscCall(CheckCompiled(&binary, &log));

  Kernel loaded;
  PetscCall(PetscNew(&loaded));
  PetscCall(backend->driver->load(backend, &binary, loaded));
  PetscCall(TextDestroy(&binary));
  PetscCall(TextPrint(&loaded->source, "%s", source));
  loaded->next = backend->kernels;
  *kernel = backend->kernels = loaded;
  backend->info.kernels_loaded++;
  backend->info.kernel_seconds += MPI_Wtime() - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}
