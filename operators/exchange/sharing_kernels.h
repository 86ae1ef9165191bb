// The parts of shared unknowns, into and out of their messages; see Parts.
#pragma once

#include "exchange/places.h"
#include "runtime/prebuilt.h"

typedef struct {
  int owned;
  const int *entries;
  Places places;
  void *sums, *ghost_parts, *messages;
  const void *less;
} SharingArguments;

#define SHARING_KERNELS(Pack, Add, real)                                                                               \
  ITEM_KERNEL(Pack, SharingArguments) {                                                                                \
    const int entry = args.entries[item];                                                                              \
    ((real *)args.messages)[item] = entry < args.owned ? ((real *)args.sums)[entry] - ((const real *)args.less)[entry] \
                                                       : ((real *)args.ghost_parts)[entry - args.owned];               \
  }                                                                                                                    \
  ITEM_KERNEL(Add, SharingArguments) {                                                                                 \
    const int entry = args.places.entries[item], ghost = entry - args.owned;                                           \
    real sum = ghost < 0 ? ((real *)args.sums)[entry] : ((real *)args.ghost_parts)[ghost];                             \
    ADD_FROM_PLACES(sum, args.places, item, (const real *)args.messages);                                              \
    ((real *)args.sums)[entry] = sum;                                                                                  \
    if (ghost >= 0) ((real *)args.ghost_parts)[ghost] = 0;                                                             \
  }

SHARING_KERNELS(PackDoubleParts, AddDoubleParts, double)
SHARING_KERNELS(PackFloatParts, AddFloatParts, float)

typedef struct {
  const int *entries;
  bool *marks;
} MarkArguments;

ITEM_KERNEL(MarkSharedEntry, MarkArguments) {
  args.marks[args.entries[item]] = true;
}
