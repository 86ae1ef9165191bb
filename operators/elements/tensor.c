// Functions on segments, quads and hexes: products of Lagrange polynomials.
#include "internal.h"

PetscErrorCode CurlewLagrangeTabulate(int size, const double nodes[], int count, const double points[], double values[],
                                      double derivatives[]) {
  PetscFunctionBeginUser;
  for (int q = 0; q < count; q++)
    for (int i = 0; i < size; i++) {
      // Each factor is a quotient of its own, so the values at the nodes are exactly 0 and 1.
      double value = 1, derivative = 0;
      for (int j = 0; j < size; j++) {
        if (j == i) continue;
        const double gap = nodes[i] - nodes[j], factor = (points[q] - nodes[j]) / gap;
        derivative = derivative * factor + value / gap;
        value *= factor;
      }
      if (values) values[(size_t)q * size + i] = value;
      if (derivatives) derivatives[(size_t)q * size + i] = derivative;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The nodes along direction d of the functions that point along `axis`; gives their number.
static int GetLine(CurlewElement element, int axis, int d, const double **nodes) {
  const bool along = element->family->oriented && d == axis;
  *nodes = along ? element->gauss : element->lobatto;
  return element->info.degree + !along;
}

int TensorFindFunction(CurlewElement element, const double node[], int axis) {
  const CurlewElementInfo *info = &element->info;
  int function = axis * (info->size / info->value_size);

  for (int d = 0, stride = 1; d < info->dim; d++) {
    const double *nodes;
    const int size = GetLine(element, axis, d, &nodes);
    for (int i = 0; i < size; i++)
      if (SamePoint(1, &nodes[i], &node[d])) function += i * stride;
    stride *= size;
  }
  return function;
}

// The Lagrange polynomials of one direction at one point.
typedef struct {
  int size;
  double values[CURLEW_MAX_DEGREE + 1], derivatives[CURLEW_MAX_DEGREE + 1];
} Factors;

static double Multiply(int dim, const Factors factors[], int index, double gradient[3]) {
  double value = 1;

  for (int d = 0; d < dim; index /= factors[d++].size) {
    const int i = index % factors[d].size;
    for (int e = 0; e < d; e++) gradient[e] *= factors[d].values[i];
    gradient[d] = value * factors[d].derivatives[i];
    value *= factors[d].values[i];
  }
  return value;
}

PetscErrorCode TensorTabulate(CurlewElement element, int count, const double points[], double values[],
                              double derivatives[]) {
  const CurlewElementInfo *info = &element->info;
  const int per_axis = info->size / info->value_size;
  const size_t stride = (size_t)count * info->size;

  PetscFunctionBeginUser;
  for (int q = 0; q < count; q++)
    for (int axis = 0; axis < info->value_size; axis++) {
      Factors factors[3] = {0};
      for (int d = 0; d < info->dim; d++) {
        const double *nodes;
        factors[d].size = GetLine(element, axis, d, &nodes);
        PetscCall(CurlewLagrangeTabulate(factors[d].size, nodes, 1, &points[q * info->dim + d], factors[d].values,
                                         factors[d].derivatives));
      }
      for (int i = 0; i < per_axis; i++) {
        const size_t at = (size_t)q * info->size + (size_t)axis * per_axis + i;
        double gradients[3][3] = {{0}};
        const double value = Multiply(info->dim, factors, i, gradients[axis]);
        for (int c = 0; values && c < info->value_size; c++) values[c * stride + at] = c == axis ? value : 0;
        for (int k = 0; derivatives && k < info->derivative_size; k++)
          derivatives[k * stride + at] = Derivative(info, k, gradients);
      }
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
