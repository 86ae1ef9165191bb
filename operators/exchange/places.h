// For kernels that add up what messages bring.
#pragma once

// Each entry of a vector that the messages have numbers for, with the places of those in the order of the messages.
typedef struct {
  int count;
  int *entries, *starts, *places;
} Places;

#define ADD_FROM_PLACES(sum, list, item, numbers) \
  for (int k = (list).starts[item]; k < (list).starts[(item) + 1]; k++) (sum) += (numbers)[(list).places[k]]
