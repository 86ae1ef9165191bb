#include "mesh/sort.h"

#include "operators/runtime/threads.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void SortByDigit(PetscCount count, int shift, int parts, PetscCount starts[][DIGITS], const Keyed from[],
                        Keyed to[]) {
  PetscCount before = 0;

  PARALLEL_TASKS(part, parts) {
    memset(starts[part], 0, sizeof *starts);
    FOR_PART(i, part, parts, count) starts[part][(from[i].key >> shift) % DIGITS]++;
  }
  for (int digit = 0; digit < DIGITS; digit++)
    for (int part = 0; part < parts; part++) {
      before += starts[part][digit];
      starts[part][digit] = before - starts[part][digit];
    }
  PARALLEL_TASKS(part, parts)
    FOR_PART(i, part, parts, count) to[starts[part][(from[i].key >> shift) % DIGITS]++] = from[i];
}

PetscErrorCode SortKeyed(PetscCount count, uint64_t greatest, Keyed **keyed) {
  const int parts = CountParts(count);
  PetscCount(*starts)[DIGITS];
  Keyed *spare;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(parts, &starts));
  PetscCall(PetscMalloc1(count, &spare));
  for (int shift = 0; shift < 64 && greatest >> shift; shift += DIGIT_BITS) {
    Keyed *sorted = spare;

    SortByDigit(count, shift, parts, starts, *keyed, sorted);
    spare = *keyed;
    *keyed = sorted;
  }
  PetscCall(PetscFree(spare));
  PetscCall(PetscFree(starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PickBits(PetscCount items, const uint8_t masks[], PetscInt *count, Pick **picks) {
  const PetscCount chunks = CountChunks(items);
  PetscInt *starts;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(chunks, &starts));
  PARALLEL_TASKS(chunk, chunks) {
    PetscInt bits = 0;

    FOR_CHUNK(i, chunk, items)
      for (unsigned mask = masks[i]; mask; mask &= mask - 1) bits++;
    starts[chunk] = bits;
  }
  PetscCall(PetscIntCast(PrefixSum(chunks, starts), count));
  PetscCall(PetscMalloc1(*count, picks));
  PARALLEL_TASKS(chunk, chunks) {
    PetscInt next = starts[chunk];

    FOR_CHUNK(i, chunk, items)
      for (unsigned mask = masks[i]; mask; mask &= mask - 1) (*picks)[next++] = (Pick){(int32_t)i, __builtin_ctz(mask)};
  }
  PetscCall(PetscFree(starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}
