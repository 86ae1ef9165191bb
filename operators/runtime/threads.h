// Loops on the cores that a rank owns, through OpenMP.
//
// A loop's body calls neither MPI nor a PETSc function that returns an error code, and neither returns nor breaks. To
// refuse bad input, reduce the lowest bad index and raise the error after the loop. No result may depend on the number
// of threads, so floating-point sums go by fixed chunks, never by OpenMP's reduction or atomics.
#pragma once

#include <petscsys.h>

// Collective. Finds HostThreads(), once. Only a communicator of all ranks can tell who else wants the cores; after any
// other, the count is OMP_NUM_THREADS or 1.
PetscErrorCode HostThreadsSetUp(MPI_Comm comm);
// OMP_NUM_THREADS, or else this rank's share of its cores, up to 16. It is 1 before HostThreadsSetUp.
int HostThreads(void);
// Overrides the count, for good.
void HostThreadsSet(int count);

// Fewer light items than this take less time than waking the threads.
#define PARALLEL_GRAIN 4096
#define OMP(...) _Pragma(#__VA_ARGS__)

// For many light items, of which each thread takes one range. Clauses may follow, such as reduction(min : first_bad).
#define PARALLEL_FOR(i, count, ...)                                                                            \
  OMP(omp parallel for schedule(static) num_threads((count) < PARALLEL_GRAIN ? 1 : HostThreads()) __VA_ARGS__) \
  for (PetscCount i = 0; i < (PetscCount)(count); i++)

// For few heavy or uneven items, which the threads take one at a time.
#define PARALLEL_TASKS(i, count, ...)                                                              \
  OMP(omp parallel for schedule(dynamic) num_threads((count) < 2 ? 1 : HostThreads()) __VA_ARGS__) \
  for (PetscCount i = 0; i < (PetscCount)(count); i++)

// For items of about a microsecond, or uneven ones.
#define PARALLEL_BATCHES(i, count, ...)                                                                  \
  OMP(omp parallel for schedule(dynamic, 64) num_threads((count) <= 64 ? 1 : HostThreads()) __VA_ARGS__) \
  for (PetscCount i = 0; i < (PetscCount)(count); i++)

// A range for each thread, where the result is the same for any number of ranges:
//   PARALLEL_TASKS(part, parts) FOR_PART(i, part, parts, count) ...
static inline int CountParts(PetscCount count) {
  return (int)PetscClipInterval(count / (PARALLEL_GRAIN / 2), 1, HostThreads());
}
static inline PetscCount PartStart(PetscCount part, int parts, PetscCount count) {
  return count * part / parts;
}
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_PART(i, part, parts, count) \
  for (PetscCount i = PartStart(part, parts, count), i##_end = PartStart((part) + 1, parts, count); i < i##_end; i++)

// Chunks of PARALLEL_GRAIN items, which are the same at any number of threads:
//   PARALLEL_TASKS(chunk, CountChunks(count)) FOR_CHUNK(i, chunk, count) sums[chunk] += values[i];
static inline PetscCount CountChunks(PetscCount count) {
  return (count + PARALLEL_GRAIN - 1) / PARALLEL_GRAIN;
}
#define FOR_CHUNK(i, chunk, count)                                                                         \
  for (PetscCount i = (chunk)*PARALLEL_GRAIN, i##_end = PetscMin(i + PARALLEL_GRAIN, (PetscCount)(count)); \
       i < i##_end; i++)
// NOLINTEND(bugprone-macro-parentheses)

// For an integer that other threads of the loop may write too.
#define LOAD_SHARED(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE_SHARED(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

static inline void LowerShared(PetscInt64 *place, PetscInt64 value) {
  for (PetscInt64 old = LOAD_SHARED(*place); value < old;) old = __sync_val_compare_and_swap(place, old, value);
}

// Replaces each value by the sum of those before it. Returns the sum of all, which the caller checks for overflow.
PetscCount PrefixSum(PetscCount count, PetscInt values[]);
// As memset and memcpy. Fresh memory is then also paged in by all threads.
void ParallelFill(void *to, int byte, size_t bytes);
void ParallelCopy(void *to, const void *from, size_t bytes);
