#include "miniapp/program/pages.h"

#include <petscsys.h>
#include <sys/mman.h>
#include <unistd.h>

// PetscMallocSet would replace PETSc's allocator, and with it -malloc_debug, so these go round it.
static __typeof__(PetscTrMalloc) allocate;
static __typeof__(PetscTrRealloc) reallocate;

// Only a hint, so a refusal changes nothing.
static void Advise(char *start, size_t bytes) {
  if (bytes < (size_t)4 << 20) return;
  const size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
  (void)madvise(start - into_page, bytes + into_page, MADV_HUGEPAGE);
}

static PetscErrorCode Allocate(size_t bytes, PetscBool clear, int line, const char function[], const char file[],
                               void **array) {
  PetscCall(allocate(bytes, PETSC_FALSE, line, function, file, array));
  Advise(*array, bytes);
  return clear ? PetscMemzero(*array, bytes) : PETSC_SUCCESS;
}

static PetscErrorCode Reallocate(size_t bytes, int line, const char function[], const char file[], void **array) {
  PetscCall(reallocate(bytes, line, function, file, array));
  Advise(*array, bytes);
  return PETSC_SUCCESS;
}

void UseHugePages(void) {
  if (PetscTrMalloc == Allocate) return;
  allocate = PetscTrMalloc;
  reallocate = PetscTrRealloc;
  PetscTrMalloc = Allocate;
  PetscTrRealloc = Reallocate;
}
