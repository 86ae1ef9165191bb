// One source on its way to a binary. This is what the compiling threads see, so nothing here calls PETSc or MPI: a
// failure is described in the compilation, for the thread that asked to raise.
#pragma once

#include <curlew/backend.h>

#include "text.h"

typedef struct {
  Text source, binary;
  int attempts;   // a GPU's compiler tries ATTEMPT = 0, 1, ... below this, until few registers are spilled
  bool compiled;  // or else found in the cache
  PetscErrorCode error;
  char complaint[1280];
} Compilation;

// Both return the error.
PetscErrorCode CompilationFail(Compilation *compilation, PetscErrorCode error, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(3, 4);
PetscErrorCode CompilationBlameSource(Compilation *compilation, const char log[]);

// Takes the binary from the disk cache, or compiles it and adds it there. Unless it is `patient`, it leaves the binary
// empty when another process is compiling the same source.
PetscErrorCode CacheFindBinary(CurlewBackend backend, bool patient, Compilation *compilation);
PetscErrorCode NvrtcCompile(int capability, Compilation *compilation);

// Not for the compiling threads.
PetscErrorCode CompilationCheck(const Compilation *compilation);
PetscErrorCode NvrtcDescribe(int capability, Text *description);
// For a program that exits with a live backend, which may be NULL: NVRTC must not be at work when its destructors run.
PetscErrorCode KernelStoreAbandon(CurlewBackend backend);
