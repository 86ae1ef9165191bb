// Numbers into and out of a halo's messages.
#pragma once

#include "exchange/places.h"
#include "runtime/prebuilt.h"

typedef struct {
  bool single;
  const int *indices;
  const void *from;
  void *to;
} MoveArguments;

DEVICE void MoveNumber(const MoveArguments args, int64_t from, int64_t to) {
  if (args.single)
    ((float *)args.to)[to] = ((const float *)args.from)[from];
  else
    ((double *)args.to)[to] = ((const double *)args.from)[from];
}

ITEM_KERNEL(PackNumber, MoveArguments) {
  MoveNumber(args, args.indices[item], item);
}

ITEM_KERNEL(UnpackNumber, MoveArguments) {
  MoveNumber(args, item, args.indices[item]);
}

typedef struct {
  Places places;
  const void *arrived;
  void *owned;
  int num_ghosts;
  const int *ghost_indices;  // or NULL
  void *ghosts;
} ArrivalArguments;

#define ARRIVAL_KERNEL(name, real)                                                                               \
  ITEM_KERNEL(name, ArrivalArguments) {                                                                          \
    if (item < args.num_ghosts) ((real *)args.ghosts)[args.ghost_indices ? args.ghost_indices[item] : item] = 0; \
    if (item >= args.places.count) return;                                                                       \
    real sum = ((real *)args.owned)[args.places.entries[item]];                                                  \
    ADD_FROM_PLACES(sum, args.places, item, (const real *)args.arrived);                                         \
    ((real *)args.owned)[args.places.entries[item]] = sum;                                                       \
  }

ARRIVAL_KERNEL(AddArrivedDoubles, double)
ARRIVAL_KERNEL(AddArrivedFloats, float)
