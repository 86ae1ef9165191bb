// Compiled kernels, kept in a folder that any number of ranks and jobs may share.
//
// An entry is its key (the compiler's description and the whole source), the binary, and a hash of both. It is named
// by a hash of the key, and appears by renaming, so readers take no lock. The folder only saves time: whatever goes
// wrong with it, the kernel is compiled again. That holds for the writers' lock too, which some file systems refuse: it
// only spares separate jobs the same work, since the ranks of one agree among themselves; see sharing.h.
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/runtime.h"

static PetscErrorCode ReadEntry(const char path[], const Text *key, Text *binary) {
  Text entry = {0};
  uint64_t hash;

  PassError(TextReadFile(&entry, path));
  if (entry.size > key->size + sizeof hash && !memcmp(entry.data, key->data, key->size)) {
    const size_t hashed = entry.size - sizeof hash;
    memcpy(&hash, entry.data + hashed, sizeof hash);
    if (hash == HashBytes(entry.data, hashed))
      PassError(TextAppend(binary, entry.data + key->size, hashed - key->size));
  }
  return TextDestroy(&entry);
}

static PetscErrorCode WriteEntry(const char path[], const Text *key, const Text *binary) {
  Text entry = {0}, draft = {0};

  PassError(TextAppend(&entry, key->data, key->size));
  PassError(TextAppend(&entry, binary->data, binary->size));
  const uint64_t hash = HashBytes(entry.data, entry.size);
  PassError(TextAppend(&entry, &hash, sizeof hash));
  PassError(TextPrint(&draft, "%s.XXXXXX", path));
  const int file = mkostemp(draft.data, O_CLOEXEC);
  if (file >= 0 &&
      !(TextWriteAndClose(&entry, fdopen(file, "wb")) && !chmod(draft.data, 0644) && !rename(draft.data, path)))
    unlink(draft.data);
  PassError(TextDestroy(&entry));
  return TextDestroy(&draft);
}

// Makes the entry's folders too. Closing the file, or dying, lets the next one in.
static PetscErrorCode OpenLock(const char path[], int *lock) {
  Text name = {0};

  PassError(TextPrint(&name, "%s.lock", path));
  for (char *slash = strchr(name.data + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(name.data, 0777);
    *slash = '/';
  }
  *lock = open(name.data, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  return TextDestroy(&name);
}

static PetscErrorCode Compile(CurlewBackend backend, Compilation *compilation) {
  compilation->compiled = true;
  return backend->driver->compile(backend, compilation);
}

static PetscErrorCode FillEntry(CurlewBackend backend, const char path[], const Text *key, Compilation *compilation) {
  PassError(ReadEntry(path, key, &compilation->binary));  // whoever had the lock may have written it
  if (compilation->binary.size) return PETSC_SUCCESS;
  PassError(Compile(backend, compilation));
  return WriteEntry(path, key, &compilation->binary);
}

static PetscErrorCode FindEntry(CurlewBackend backend, bool patient, const char path[], const Text *key,
                                Compilation *compilation) {
  int lock;

  PassError(ReadEntry(path, key, &compilation->binary));
  if (compilation->binary.size) return PETSC_SUCCESS;
  PassError(OpenLock(path, &lock));
  const bool taken = lock >= 0 && flock(lock, patient ? LOCK_EX : LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
  const PetscErrorCode error = taken && !patient ? PETSC_SUCCESS : FillEntry(backend, path, key, compilation);
  if (lock >= 0) close(lock);
  return error;
}

PetscErrorCode CacheFindBinary(CurlewBackend backend, bool patient, Compilation *compilation) {
  const Text *source = &compilation->source;
  Text key = {0}, path = {0};

  if (!backend->cache_folder[0]) return Compile(backend, compilation);
  PassError(TextPrint(&key, "%s\n%zu\n", backend->compiler_description.data, source->size));
  PassError(TextAppend(&key, source->data, source->size));
  PassError(TextPrint(&path, "%s/%016llx", backend->cache_folder, (unsigned long long)HashBytes(key.data, key.size)));
  const PetscErrorCode error = FindEntry(backend, patient, path.data, &key, compilation);
  PassError(TextDestroy(&key));
  PassError(TextDestroy(&path));
  return error;
}
