// Noise that is the same on every backend.
#pragma once

#include "runtime/prebuilt.h"

// In [-1/2, 1/2), by SplitMix64.
DEVICE double Noise(uint64_t n) {
  n *= 0x9e3779b97f4a7c15;
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return (double)((n ^ n >> 31) >> 11) * 0x1p-53 - 0.5;
}
