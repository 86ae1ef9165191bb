// A tensor operand as scalar parts: one for each component in H1, one for each component and axis in H(curl).
// Both the host and the kernels compile this file.
//
// Between passes a part lives in up to three cubes of scratch. Cube 0 has been interpolated along y and z, and gives
// values and x derivatives; cubes 1 and 2 have been differentiated along y and along z instead.
#pragma once

#include "operands.h"

INLINE int PartCount(const OperandShape operand) {
  return operand.form.components * operand.value_size;
}

// An H(curl) part has one node fewer along its own axis, and no derivative along it enters the curl.
INLINE bool IsOpen(const OperandShape operand, int part, int axis) {
  return operand.curl && part % operand.value_size == axis;
}

INLINE bool NeedsDerivative(const OperandShape operand, int dim, int part, int axis) {
  return operand.derivative_slot != UNUSED && axis < dim && !IsOpen(operand, part, axis);
}

INLINE int DerivativeSlot(const OperandShape operand, int dim, int part, int axis) {
  const int within = !operand.curl ? axis : dim == 3 ? 3 - axis - part % 3 : 0;
  return operand.derivative_slot + part / operand.value_size * operand.derivative_size + within;
}

INLINE bool DerivativeIsSubtracted(const OperandShape operand, int part, int axis) {
  return operand.curl && part % operand.value_size != (axis + 1) % 3;
}

// Data that is the same all over a cell is read where it is used.
INLINE bool UsesCubes(const OperandShape operand) {
  return operand.has_basis || operand.output || !operand.form.same_in_cell;
}

// How many of the parts before this one have a cube for the derivative along an axis.
INLINE int DerivativeCubesBefore(const OperandShape operand, int dim, int part, int axis) {
  if (operand.derivative_slot == UNUSED || axis >= dim) return 0;
  return operand.curl ? part - (part + dim - 1 - axis) / dim : part;
}

// With part = PartCount(operand) and cube 0, the first cube after the operand's own.
INLINE int CubeNumber(const OperandShape operand, int dim, int part, int cube) {
  const int first = operand.first_cube + part + DerivativeCubesBefore(operand, dim, part, 1) +
                    DerivativeCubesBefore(operand, dim, part, 2);
  return first + (cube == 2 && !NeedsDerivative(operand, dim, part, 1) ? 1 : cube);
}
