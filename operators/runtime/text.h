// A growing run of bytes, always followed by a NUL. Any thread may use these: they only return their error, which is a
// lack of memory.
#pragma once

#include <petscsys.h>

typedef struct {
  char *data;
  size_t size, capacity;
} Text;

PetscErrorCode TextAppend(Text *text, const void *bytes, size_t count);
PetscErrorCode TextPrint(Text *text, const char format[], ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
PetscErrorCode TextAppendStream(Text *text, FILE *stream);
// Fills an empty text. Its `data` stays NULL if the file cannot be read.
PetscErrorCode TextReadFile(Text *text, const char path[]);
// Whether all of it reached the stream, which this closes.
PetscBool TextWriteAndClose(const Text *text, FILE *stream);
PetscErrorCode TextDestroy(Text *text);

uint64_t HashBytes(const void *bytes, size_t count);

// PetscCall for a thread that may not touch PETSc's stack or its error handlers.
#define PassError(call)                   \
  do {                                    \
    const PetscErrorCode error_ = (call); \
    if (error_) return error_;            \
  } while (0)
