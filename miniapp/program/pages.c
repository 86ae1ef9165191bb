#include "miniapp/program/pages.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "operators/runtime/threads.h"

// The heap grows by a step at a time. It serves, and keeps for reuse, all but what must be mapped on its own.
enum { LARGE_BYTES = 4 << 20, HEAP_STEP = 16 << 20, MAPPED_BYTES = 32 << 20, KEPT_BYTES = 128 << 20 };

static uintptr_t heap_start, heap_end;

// PetscMallocSet would replace PETSc's allocator, and with it -malloc_debug, so these go round it.
static __typeof__(PetscTrMalloc) allocate;
static __typeof__(PetscTrRealloc) reallocate;

// Only a hint, so a refusal changes nothing.
static void Advise(uintptr_t start, size_t bytes) {
  if (bytes < LARGE_BYTES) return;
  const size_t into_page = start % sysconf(_SC_PAGESIZE);
  (void)madvise((void *)(start - into_page), bytes + into_page, MADV_HUGEPAGE);
}

static void AdviseHeap(void) {
  const uintptr_t end = (uintptr_t)sbrk(0);

  if (end != heap_end) Advise(heap_start, end - heap_start);
  heap_end = end;
}

// cuBLAS's constructors alone fill 90 MB of it.
static int AdviseStaticData(struct dl_phdr_info *library, PETSC_UNUSED size_t size, PETSC_UNUSED void *context) {
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
    if (segment->p_type == PT_LOAD)
      Advise(library->dlpi_addr + segment->p_vaddr + segment->p_filesz, segment->p_memsz - segment->p_filesz);
  return 0;
}

void PagesPrepare(void) {
  (void)dl_iterate_phdr(AdviseStaticData, NULL);
  (void)mallopt(M_TOP_PAD, HEAP_STEP);
  (void)mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
  (void)mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
  heap_start = (uintptr_t)sbrk(0);
  void *volatile step = malloc(LARGE_BYTES);
  AdviseHeap();
  free(step);
}

static PetscErrorCode Allocate(size_t bytes, PetscBool clear, int line, const char function[], const char file[],
                               void **array) {
  PetscCall(allocate(bytes, PETSC_FALSE, line, function, file, array));
  AdviseHeap();
  Advise((uintptr_t)*array, bytes);
  if (!clear) return PETSC_SUCCESS;
  if (bytes < LARGE_BYTES) return PetscMemzero(*array, bytes);
  ParallelFill(*array, 0, bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode Reallocate(size_t bytes, int line, const char function[], const char file[], void **array) {
  PetscCall(reallocate(bytes, line, function, file, array));
  AdviseHeap();
  Advise((uintptr_t)*array, bytes);
  return PETSC_SUCCESS;
}

void PagesAdviseAllocations(void) {
  if (PetscTrMalloc == Allocate) return;
  allocate = PetscTrMalloc;
  reallocate = PetscTrRealloc;
  PetscTrMalloc = Allocate;
  PetscTrRealloc = Reallocate;
}
