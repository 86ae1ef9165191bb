// More of the algebra in mesh/vectors.h.
#pragma once

#include <math.h>

#include "mesh/vectors.h"

static inline void Subtract3(const double a[3], const double b[3], double difference[3]) {
  for (int d = 0; d < 3; d++) difference[d] = a[d] - b[d];
}

static inline double Distance3(const double a[3], const double b[3]) {
  double difference[3];

  Subtract3(a, b, difference);
  return sqrt(Dot3(difference, difference));
}

// Returns the length that it had. A zero vector stays so.
static inline double Normalize3(double a[3]) {
  const double length = sqrt(Dot3(a, a));

  for (int d = 0; d < 3 && length > 0; d++) a[d] /= length;
  return length;
}
