// A tensor port as scalar parts: one for each component in H1, one for each component and axis in H(curl).
// Both the host and the kernels compile this file.
//
// Between passes a part lives in up to three cubes of scratch. Cube 0 has been interpolated along y and z, and gives
// values and x derivatives; cubes 1 and 2 have been differentiated along y and along z instead.
#pragma once

#include "ports.h"

INLINE int PartCount(const PortShape port) {
  return port.form.components * port.value_size;
}

// An H(curl) part has one node fewer along its own axis, and no derivative along it enters the curl.
INLINE bool IsOpen(const PortShape port, int part, int axis) {
  return port.curl && part % port.value_size == axis;
}

INLINE bool NeedsDerivative(const PortShape port, int dim, int part, int axis) {
  return port.derivative_slot != UNUSED && axis < dim && !IsOpen(port, part, axis);
}

INLINE int DerivativeSlot(const PortShape port, int dim, int part, int axis) {
  const int within = !port.curl ? axis : dim == 3 ? 3 - axis - part % 3 : 0;
  return port.derivative_slot + part / port.value_size * port.derivative_size + within;
}

INLINE bool DerivativeIsSubtracted(const PortShape port, int part, int axis) {
  return port.curl && part % port.value_size != (axis + 1) % 3;
}

// Data that is the same all over a cell is read where it is used.
INLINE bool UsesCubes(const PortShape port) {
  return port.has_basis || port.output || !port.form.same_in_cell;
}

// How many of the parts before this one have a cube for the derivative along an axis.
INLINE int DerivativeCubesBefore(const PortShape port, int dim, int part, int axis) {
  if (port.derivative_slot == UNUSED || axis >= dim) return 0;
  return port.curl ? part - (part + dim - 1 - axis) / dim : part;
}

// With part = PartCount(port) and cube 0, the first cube after the port's own.
INLINE int CubeNumber(const PortShape port, int dim, int part, int cube) {
  const int first =
      port.first_cube + part + DerivativeCubesBefore(port, dim, part, 1) + DerivativeCubesBefore(port, dim, part, 2);
  return first + (cube == 2 && !NeedsDerivative(port, dim, part, 1) ? 1 : cube);
}
