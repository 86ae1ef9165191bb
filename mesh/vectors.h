// Vectors and boxes in space, on the host.
#pragma once

#include <petscsys.h>

static inline double Dot3(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void Cross(const double a[3], const double b[3], double product[3]) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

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

typedef struct {
  double lower[3], upper[3];
} BoundingBox;

static inline BoundingBox BoundsCreateEmpty(void) {
  return (BoundingBox){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

// The other may be empty.
static inline void BoundsMerge(BoundingBox *bounds, const BoundingBox *other) {
  for (int d = 0; d < 3; d++) {
    bounds->lower[d] = PetscMin(bounds->lower[d], other->lower[d]);
    bounds->upper[d] = PetscMax(bounds->upper[d], other->upper[d]);
  }
}

// Grows the box to hold everything within `margin` of x.
static inline void BoundsInclude(BoundingBox *bounds, const double x[3], double margin) {
  for (int d = 0; d < 3; d++) {
    bounds->lower[d] = PetscMin(bounds->lower[d], x[d] - margin);
    bounds->upper[d] = PetscMax(bounds->upper[d], x[d] + margin);
  }
}
