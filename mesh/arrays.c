#include "mesh/arrays.h"

#include <sys/mman.h>
#include <unistd.h>

// Only a hint, so a refusal changes nothing.
static void AskForHugePages(PETSC_UNUSED char *start, PETSC_UNUSED size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < (size_t)4 << 20) return;
  const size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
  (void)madvise(start - into_page, bytes + into_page, MADV_HUGEPAGE);
#endif
}

PetscErrorCode AllocateArray(size_t count, size_t item_bytes, void *array) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc(count * item_bytes, array));
  AskForHugePages(*(char **)array, count * item_bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GrowArray(PetscCount count, size_t item_bytes, PetscCount *capacity, void *array) {
  PetscFunctionBeginHot;
  if (count >= *capacity) {
    *capacity = 2 * count + 64;
    PetscCall(PetscRealloc(item_bytes * *capacity, array));
    AskForHugePages(*(char **)array, item_bytes * *capacity);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
