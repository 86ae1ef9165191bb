#pragma once

#include "runtime/reducing.h"

typedef struct {
  const int *writers;
} WriterArguments;

REDUCING_KERNEL(FindLastSharedEntry, WriterArguments) {
  if (args.writers[item] != 1) Raise(&totals->maxima[0], (double)item);
}
